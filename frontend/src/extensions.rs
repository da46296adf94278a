//! The extensions and optional features of OpenCL C that Kiln has, and those that it refuses.

/// Each is the name of a macro. Names that start with `__opencl_c_` are OpenCL C 3.0's features.
///
/// Kiln has the functions of `cl_khr_work_group_uniform_arithmetic`, but Khronos's conformance suite
/// fails a device that lists that name.
pub const EXTENSIONS: &[&str] = &[
    "cl_ext_float_atomics",
    "cl_intel_required_subgroup_size",
    "cl_intel_subgroups",
    "cl_khr_3d_image_writes",
    "cl_khr_byte_addressable_store",
    "cl_khr_depth_images",
    "cl_khr_extended_bit_ops",
    "cl_khr_fp16",
    "cl_khr_fp64",
    "cl_khr_global_int32_base_atomics",
    "cl_khr_global_int32_extended_atomics",
    "cl_khr_int64_base_atomics",
    "cl_khr_int64_extended_atomics",
    "cl_khr_integer_dot_product",
    "cl_khr_local_int32_base_atomics",
    "cl_khr_local_int32_extended_atomics",
    "cl_khr_subgroup_ballot",
    "cl_khr_subgroup_clustered_reduce",
    "cl_khr_subgroup_extended_types",
    "cl_khr_subgroup_non_uniform_arithmetic",
    "cl_khr_subgroup_non_uniform_vote",
    "cl_khr_subgroup_rotate",
    "cl_khr_subgroup_shuffle",
    "cl_khr_subgroup_shuffle_relative",
    INDEPENDENT_SUB_GROUPS,
    "__opencl_c_3d_image_writes",
    "__opencl_c_atomic_order_acq_rel",
    "__opencl_c_atomic_order_seq_cst",
    "__opencl_c_atomic_scope_all_devices",
    "__opencl_c_atomic_scope_device",
    "__opencl_c_ext_fp32_global_atomic_add",
    "__opencl_c_ext_fp32_global_atomic_min_max",
    "__opencl_c_ext_fp32_local_atomic_add",
    "__opencl_c_ext_fp32_local_atomic_min_max",
    "__opencl_c_ext_fp64_global_atomic_add",
    "__opencl_c_ext_fp64_global_atomic_min_max",
    "__opencl_c_ext_fp64_local_atomic_add",
    "__opencl_c_ext_fp64_local_atomic_min_max",
    "__opencl_c_fp64",
    GENERIC_SPACE,
    IMAGES,
    "__opencl_c_int64",
    "__opencl_c_integer_dot_product_input_4x8bit",
    "__opencl_c_integer_dot_product_input_4x8bit_packed",
    PROGRAM_VARIABLES,
    "__opencl_c_read_write_images",
    "__opencl_c_subgroups",
    "__opencl_c_work_group_collective_functions",
];

/// This extension promises that one sub-group may spin until another acts. Host code runs the
/// sub-groups of a work-group in turn, so it has the same functions under other names only.
pub const INDEPENDENT_SUB_GROUPS: &str = "cl_khr_subgroups";

pub(crate) const GENERIC_SPACE: &str = "__opencl_c_generic_address_space";
pub(crate) const IMAGES: &str = "__opencl_c_images";
pub(crate) const PROGRAM_VARIABLES: &str = "__opencl_c_program_scope_global_variables";

const ENQUEUE: &str = "device-side enqueue";
const PIPES: &str = "pipes";
const EXTENSION: &str = "an extension";

/// How the names of functions start that another compiler may know, and what they belong to.
const FOREIGN_FUNCTIONS: &[(&str, &[&str])] = &[
    (
        ENQUEUE,
        &[
            "capture_event_profiling_info",
            "create_user_event",
            "enqueue_kernel",
            "enqueue_marker",
            "get_default_queue",
            "get_kernel_",
            "is_valid_event",
            "ndrange_",
            "release_event",
            "retain_event",
            "set_user_event_status",
        ],
    ),
    (
        PIPES,
        &[
            "commit_read_pipe",
            "commit_write_pipe",
            "get_pipe_",
            "is_valid_reserve_id",
            "read_pipe",
            "reserve_read_pipe",
            "reserve_write_pipe",
            "write_pipe",
        ],
    ),
    (
        "another compiler",
        &[
            "__atomic_",
            "__builtin_",
            "__nvvm_",
            "__opencl_atomic_",
            "__sync_",
        ],
    ),
    (
        EXTENSION,
        &[
            "amd_",
            "arm_",
            "async_work_group_copy_",
            "clock_read_",
            "get_sub_group_",
            "img_",
            "intel_",
            "qcom_",
            "sub_group_",
            "work_group_",
        ],
    ),
];

/// Why a function that is not declared is beyond Kiln, unless the name is simply wrong.
pub(crate) fn foreign_function(name: &str) -> Option<String> {
    let is_among = |stems: &[&str]| stems.iter().any(|stem| name.starts_with(stem));
    let (feature, _) = FOREIGN_FUNCTIONS.iter().find(|row| is_among(row.1))?;
    Some(format!("`{name}`, which belongs to {feature},"))
}

/// The same for a type.
pub(crate) fn foreign_type(name: &str) -> Option<String> {
    let feature = match name {
        "clk_event_t"
        | "clk_profiling_info"
        | "kernel_enqueue_flags_t"
        | "ndrange_t"
        | "queue_t" => ENQUEUE,
        "pipe" | "reserve_id_t" => PIPES,
        _ if name.starts_with("intel_") => EXTENSION,
        _ if name.starts_with("image2d_") && name.ends_with("_t") => EXTENSION,
        _ => return None,
    };
    Some(format!("`{name}`, which belongs to {feature},"))
}
