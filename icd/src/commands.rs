//! The kinds of command.

use crate::sys::*;

/// What a timeline calls it. `None` if it moves no memory.
pub fn transfer_name(kind: cl_command_type) -> Option<&'static str> {
    Some(match kind {
        CL_COMMAND_READ_BUFFER | CL_COMMAND_READ_BUFFER_RECT => "read a buffer",
        CL_COMMAND_WRITE_BUFFER | CL_COMMAND_WRITE_BUFFER_RECT => "write a buffer",
        CL_COMMAND_READ_IMAGE => "read an image",
        CL_COMMAND_WRITE_IMAGE => "write an image",
        CL_COMMAND_COPY_BUFFER
        | CL_COMMAND_COPY_BUFFER_RECT
        | CL_COMMAND_COPY_IMAGE
        | CL_COMMAND_COPY_IMAGE_TO_BUFFER
        | CL_COMMAND_COPY_BUFFER_TO_IMAGE
        | CL_COMMAND_SVM_MEMCPY => "copy",
        CL_COMMAND_FILL_BUFFER | CL_COMMAND_FILL_IMAGE | CL_COMMAND_SVM_MEMFILL => "fill",
        CL_COMMAND_MAP_BUFFER | CL_COMMAND_MAP_IMAGE | CL_COMMAND_SVM_MAP => "map",
        CL_COMMAND_UNMAP_MEM_OBJECT | CL_COMMAND_SVM_UNMAP => "unmap",
        _ => return None,
    })
}
