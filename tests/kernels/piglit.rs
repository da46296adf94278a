//! Reads the test descriptions that piglit's `cl-program-tester` takes from a `/*! … !*/` comment.
//! Only what tests/cases uses is understood; any other key is an error.

#[derive(Clone, Default)]
pub struct Test {
    pub name: String,
    pub kernel: String,
    pub options: Vec<String>,
    dimensions: usize,
    /// The flags of `kiln run` that take sizes, with all three numbers.
    sizes: Vec<(&'static str, Vec<String>)>,
    pub arguments: Vec<Argument>,
}

#[derive(Clone)]
pub struct Argument {
    pub index: usize,
    /// An output holds what is expected after the run. A buffer may be listed as both.
    pub is_output: bool,
    pub is_buffer: bool,
    pub type_name: String,
    pub values: Vec<String>,
}

pub fn parse(source: &str) -> Result<Vec<Test>, String> {
    let (_, rest) = source
        .split_once("/*!")
        .ok_or("there is no `/*!` comment")?;
    let (header, _) = rest
        .split_once("!*/")
        .ok_or("the `/*!` comment does not end")?;
    let header = header.replace("\\\n", " ");
    let mut sections = header.split("[test]");

    let config = sections.next().unwrap_or_default().replace("[config]", "");
    let defaults = Test::default().with(&config)?;
    let tests = sections
        .map(|section| defaults.clone().with(section))
        .collect::<Result<Vec<_>, _>>()?;
    if tests.is_empty()
        || tests
            .iter()
            .any(|test| test.arguments.iter().all(|argument| !argument.is_output))
    {
        return Err("there must be a test, and each must have an `arg_out`".into());
    }
    Ok(tests)
}

impl Test {
    pub fn size_flags(&self) -> impl Iterator<Item = (&str, String)> {
        self.sizes
            .iter()
            .map(|(flag, numbers)| (*flag, numbers[..self.dimensions].join(",")))
    }

    fn with(mut self, section: &str) -> Result<Self, String> {
        for line in section.lines().filter(|line| !line.trim().is_empty()) {
            self.read_line(line)
                .ok_or_else(|| format!("cannot read `{line}`"))?;
        }
        Ok(self)
    }

    fn read_line(&mut self, line: &str) -> Option<()> {
        let (key, value) = line.split_once(':')?;
        let words: Vec<_> = value.split_whitespace().map(str::to_owned).collect();
        match key {
            "name" => self.name = words.join("-"),
            "kernel_name" => self.kernel = words.concat(),
            "build_options" => self.options = words,
            "clc_version_min" if words == ["12"] => {}
            "dimensions" => self.dimensions = value.trim().parse().ok()?,
            "global_size" => self.sizes.push(("--global", words)),
            "local_size" => self.sizes.push(("--local", words)),
            "global_offset" => self.sizes.push(("--offset", words)),
            "arg_in" | "arg_out" => self
                .arguments
                .push(Argument::parse(key == "arg_out", &words)?),
            _ => return None,
        }
        Some(())
    }
}

impl Argument {
    /// Reads `INDEX TYPE VALUE…` or `INDEX buffer TYPE[LENGTH] VALUE…`.
    fn parse(is_output: bool, words: &[String]) -> Option<Self> {
        let (index, words) = words.split_first()?;
        let is_buffer = words.first()? == "buffer";
        let (declared, values) = words[usize::from(is_buffer)..].split_first()?;
        Some(Self {
            index: index.parse().ok()?,
            is_output,
            is_buffer,
            type_name: declared.split('[').next()?.to_owned(),
            values: values.to_vec(),
        })
    }
}
