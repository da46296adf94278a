//! The self-test must ask no more than OpenCL promises, or it would turn sound GPUs away.

use kiln_runtime::SelfTest;

use crate::harness::on_each_driver;

#[test]
fn cpu_drivers_pass_it_on_every_route() {
    on_each_driver(|rig| {
        for route in rig.routes() {
            assert_eq!(SelfTest::parts(rig.context.device(), route), []);
            for part in [SelfTest::Core, SelfTest::Images, SelfTest::Printf] {
                assert_eq!(part.run(rig.context.device(), route), Ok(()), "on {route}");
            }
        }
    });
}
