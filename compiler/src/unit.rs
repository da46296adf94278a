//! Sources that are compiled apart and then linked.

use kiln_ir::SourceMap;

use crate::Options;

/// One source, with the options that it is compiled under.
#[derive(Clone, Debug)]
pub struct Unit {
    pub name: String,
    pub text: String,
    pub options: Options,
}

/// The name and text of each file that the source `main` included.
pub fn included_files(sources: &SourceMap, main: &str) -> Vec<(String, String)> {
    let files = sources.files();
    let files = files.filter(|file| file.name != main && file.name != "<command line>");
    files
        .map(|file| (file.name.clone(), file.text.clone()))
        .collect()
}
