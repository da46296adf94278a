//! Where a run's results go: the journal, and the schedule in the store and in the user's file.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use kiln_compiler::Tuning;
use kiln_jobs::files;

use crate::finals::Finals;
use crate::knobs;
use crate::summary::describe;
use crate::workload::Workload;

pub struct Destinations {
    pub journal: PathBuf,
    /// Where `run`, `bench` and `exec` look by themselves, unless the cache is off.
    pub stored: Option<PathBuf>,
    pub named: Option<PathBuf>,
}

/// Fails now rather than after the search.
pub fn check_writable(path: &Path) -> Result<()> {
    let name = path.display();
    let absolute = std::path::absolute(path)?;
    ensure!(!path.is_dir(), "cannot write `{name}`: it is a folder");
    // A path that ends in a slash is its own folder, though `parent` does not say so.
    let names_folder = path.to_string_lossy().ends_with('/');
    ensure!(
        !names_folder && absolute.parent().is_some_and(Path::is_dir),
        "cannot write `{name}`: its folder does not exist"
    );
    Ok(())
}

impl Destinations {
    /// `output` is a file, or a folder to put one in.
    pub fn new(workload: &Workload, output: Option<&Path>) -> Result<Destinations> {
        let identity = workload.identity().finalize().to_hex();
        let kernel = &workload.kernel[..workload.kernel.floor_char_boundary(128)];
        let file = format!("{kernel}-{}.mlir", &identity[..8]);
        let store = workload.environment.store.as_ref();
        if let Some(store) = store {
            let context = || format!("cannot make `{}`", store.display());
            fs::create_dir_all(store).with_context(context)?;
        }
        let named = match output {
            Some(folder) if folder.is_dir() => Some(folder.join(&file)),
            Some(path) => Some(path.to_owned()),
            None => store.is_none().then(|| PathBuf::from(&file)),
        };
        named.as_deref().map(check_writable).transpose()?;
        let stored = store.map(|store| store.join(&file));
        let mut journal = (stored.clone().or(named.clone()))
            .unwrap_or_default()
            .into_os_string();
        journal.push(".jsonl");
        Ok(Destinations {
            journal: journal.into(),
            stored,
            named,
        })
    }

    /// Gives the files that it wrote. With no winner they hold the default, unless the run was too
    /// short to overturn what an earlier one left.
    pub fn write(
        &self,
        workload: &Workload,
        finals: &Finals,
        cut_short: bool,
    ) -> Result<Vec<String>> {
        let keeps_old = cut_short && finals.winner().is_none();
        let paths = self.named.iter().chain(&self.stored);
        let paths = paths.filter(|path| !(keeps_old && path.exists()));
        let text = schedule(workload, finals);
        let write = |path: &PathBuf| {
            files::write(path, text.as_bytes()).map(|()| path.display().to_string())
        };
        paths.map(write).collect()
    }
}

fn schedule(workload: &Workload, finals: &Finals) -> String {
    let (properties, winner) = (
        &workload.properties,
        finals.winner().unwrap_or(&finals.0[0]),
    );
    let (variant, prepared) = (&winner.variant, winner.prepared.as_ref());
    let mut sources = vec![properties.source.clone()];
    sources.extend(prepared.map(|prepared| prepared.source.clone()));
    sources.dedup();
    let required = prepared.and_then(|prepared| prepared.required_local.clone());
    let given = &workload.launches[0].local;
    let required = required.filter(|size| given.as_ref().is_some_and(|given| given != size));
    let tuning = Tuning {
        kernel: workload.kernel.clone(),
        device: workload.device.device.clone(),
        route: properties.route.clone(),
        sources,
        launches: workload.launches.clone(),
        // With other macros it is another kernel, which was not looked at.
        observes_groups: properties.observes_groups || !variant.defines.is_empty(),
        defines: variant.defines.clone(),
        global: variant.global.clone(),
        local: variant.local.clone().or(required),
        checked: Some(properties.checked.clone()),
    };
    let script = variant.script.clone().unwrap_or_else(|| knobs::script(&[]));
    let found = match finals.winner() {
        Some(winner) => {
            let settings = describe(&winner.settings).replace(['\n', '\r'], " ");
            format!(
                "{:.2} times the default's speed with {settings}",
                winner.speedup
            )
        }
        None => "nothing clearly faster than this, the default".into(),
    };
    format!("// `kiln tune` found {found}\n{}", tuning.attach(&script))
}
