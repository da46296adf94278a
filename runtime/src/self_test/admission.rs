//! Which of a program's kernels the self-test lets take a route.

use kiln_abi::signature::KernelSignature;

use super::SelfTest;
use crate::{ArgKind, Device, Error, Result, Route};

/// What the self-test looks at in a program.
pub(crate) struct Candidate<'a> {
    pub kernels: &'a [KernelSignature],
    /// There is none for a module of SPIR-V.
    pub compiled: Option<&'a kiln_compiler::Program>,
    /// Whether that module calls `printf`.
    pub spirv_prints: bool,
}

#[derive(Default)]
pub(crate) struct Admission {
    barred: Vec<(String, Error)>,
    /// The other kernels, if some are barred. The driver might refuse a module with all of them.
    pub rest: Option<kiln_compiler::Program>,
}

impl Admission {
    pub fn allows(&self, kernel: &str) -> Result<()> {
        let found = self.barred.iter().find(|(name, _)| name == kernel);
        found.map_or(Ok(()), |(_, cause)| Err(cause.clone()))
    }
}

fn has_images(kernel: &KernelSignature) -> bool {
    (kernel.args.iter()).any(|arg| ArgKind::of(arg) == ArgKind::Handle)
}

impl Candidate<'_> {
    /// Runs the parts that the program needs. An error bars all kernels.
    pub fn admit(&self, device: &Device, route: Route) -> Result<Admission> {
        if SelfTest::parts(device, route).is_empty() {
            return Ok(Admission::default());
        }
        SelfTest::Core.require(device, route)?;
        let failure = |part: SelfTest| part.require(device, route).err();
        let images = self.kernels.iter().any(has_images);
        let images = images.then(|| failure(SelfTest::Images)).flatten();
        let prints = (self.compiled).map_or(self.spirv_prints, |all| all.calls_printf());
        let printf = prints.then(|| failure(SelfTest::Printf)).flatten();
        let Some(first) = images.as_ref().or(printf.as_ref()) else {
            return Ok(Admission::default());
        };
        let subset = |kernels: &[&str]| {
            let subset = self.compiled.and_then(|all| all.subset(kernels));
            subset.ok_or_else(|| first.clone())
        };
        let (mut barred, mut others) = (Vec::new(), Vec::new());
        for kernel in self.kernels {
            let name = kernel.name.as_str();
            match (&images, &printf) {
                (Some(cause), _) if has_images(kernel) => barred.push((name.into(), cause.clone())),
                (_, Some(cause)) if subset(&[name])?.calls_printf() => {
                    barred.push((name.into(), cause.clone()));
                }
                _ => others.push(name),
            }
        }
        let rest = self.compiled.map(|_| subset(&others)).transpose()?;
        Ok(Admission { barred, rest })
    }
}
