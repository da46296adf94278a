//! The calls of events.

use std::ptr;

use kiln_icd::boundary::*;
use kiln_icd::entry_points;
use kiln_icd::handle::Handle;
use kiln_icd::sys::*;

use super::After;
use crate::queue::{Event, WaitList};

entry_points! {
    fn clCreateUserEvent(context: cl_context, code: Code) -> cl_event
    => created(code, || Ok(Event::of_user(Handle::of(context)?).hand_out()));

    fn clSetUserEventStatus(event: cl_event, outcome: cl_int) -> cl_int
    => status(|| Handle::<Event>::of(event)?.set_user_status(outcome));

    fn clRetainEvent(event: cl_event) -> cl_int => Handle::<Event>::retain(event);

    fn clReleaseEvent(event: cl_event) -> cl_int => Handle::<Event>::release(event);

    fn clWaitForEvents(count: u32, events: After) -> cl_int
    => status(|| {
        let events = list(count, events, CL_INVALID_VALUE)?.iter();
        let events: WaitList = events.map(|&event| Handle::of(event)).collect::<Status<_>>()?;
        let context = events.first().ok_or(CL_INVALID_VALUE)?.context();
        require(events.iter().all(|event| event.context() == context), CL_INVALID_CONTEXT)?;
        // A failure does not end the wait for the others.
        let failures = events.iter().filter(|event| Event::wait(event).is_err()).count();
        require(failures == 0, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
    });

    fn clSetEventCallback(
        event: cl_event, wanted: cl_int,
        notify: Option<unsafe extern "C" fn(cl_event, cl_int, Value)>, data: Value,
    ) -> cl_int
    => status(|| {
        let event = Handle::<Event>::of(event)?;
        let notify = notify.ok_or(CL_INVALID_VALUE)?;
        let (held, data) = (event.clone(), data.expose_provenance());
        event.add_callback(wanted, Box::new(move |status| {
            notify(held.raw(), status, ptr::with_exposed_provenance_mut(data))
        }))
    });

    fn clGetEventInfo(
        event: cl_event, name: u32, size: usize, value: Value, size_ret: *mut usize,
    ) -> cl_int
    => status(|| Event::info(&Handle::of(event)?, name)?.write(size, value, size_ret));

    fn clGetEventProfilingInfo(
        event: cl_event, name: u32, size: usize, value: Value, size_ret: *mut usize,
    ) -> cl_int
    => status(|| Handle::<Event>::of(event)?.profiling_info(name)?.write(size, value, size_ret));
}
