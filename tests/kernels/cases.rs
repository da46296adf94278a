//! Runs tests/cases: small kernels that each stand for a kind of fault, with their expected results.

use std::fs;
use std::path::Path;
use std::str::FromStr;

use kiln_abi::signature::KernelArg;
use kiln_abi::target::AddressBits;
use kiln_compiler::{Options, Program};
use libtest_mimic::{Failed, Trial};

use crate::device::{Device, Driver, Route};
use crate::launch::{Launch, Results, Scalar};
use crate::piglit::{self, Argument, Test};
use crate::{Outcome, tool};

/// pocl 7.1 gets these wrong from source too, while Intel's runtime runs Kiln's SPIR-V for them rightly.
const POCL_SPIRV_FAULTS: [&str; 2] = ["barrier-in-loop-with-varying-trips", "untaken-endless-loop"];

/// pocl 7.1 has no `half`, and on `spirv` Kiln offers only what the device has.
const NEEDS_HALF: [&str; 1] = ["half-constant-rounding"];

/// rusticl gives the same failures from source.
const RUSTICL_FAULTS: [&str; 3] = [
    "constant-initialisers",
    "math-at-the-ends-of-its-range",
    "null-local-pointer-in-zeros",
];

/// Calls a generic function for the Rust type of a buffer's elements.
macro_rules! for_elements_of {
    ($argument:expr, $function:ident($($value:expr),*)) => {
        match $argument.type_name.as_str() {
            "char" => $function::<i8>($($value),*),
            "uchar" => $function::<u8>($($value),*),
            "short" => $function::<i16>($($value),*),
            "ushort" => $function::<u16>($($value),*),
            "int" => $function::<i32>($($value),*),
            "uint" => $function::<u32>($($value),*),
            "long" => $function::<i64>($($value),*),
            "ulong" => $function::<u64>($($value),*),
            "float" => $function::<f32>($($value),*),
            "double" => $function::<f64>($($value),*),
            other => Err(format!("cases cannot have buffers of `{other}`").into()),
        }
    };
}

pub fn trials() -> Vec<Trial> {
    let mut trials = Vec::new();
    for (case, source) in tool::files_in("tests/cases", "cl") {
        let text = fs::read_to_string(&source).expect("the case can be read");
        for test in piglit::parse(&text).unwrap_or_else(|error| panic!("{case}: {error}")) {
            for device in devices_for(&case) {
                let name = format!("case::{case}::{}::{}", device.name(), test.name);
                let (source, test) = (source.clone(), test.clone());
                trials.push(Trial::test(name, move || run(&source, &test, device)));
            }
        }
    }
    trials
}

fn devices_for(case: &str) -> impl Iterator<Item = Device> {
    let faulty = (POCL_SPIRV_FAULTS.contains(&case) || NEEDS_HALF.contains(&case))
        .then_some(Device::new(Driver::Pocl7, Route::Spirv));
    let left_out = [
        faulty,
        RUSTICL_FAULTS.contains(&case).then_some(Device::RUSTICL),
    ];
    Device::all()
        .into_iter()
        .filter(move |&device| !left_out.contains(&Some(device)))
}

fn run(source: &Path, test: &Test, device: Device) -> Outcome {
    let parameters = parameters(source, test)?;
    let mut launch = Launch::new(source, device).flag("--kernel", &test.kernel);
    for option in &test.options {
        launch = launch.option(option);
    }
    for (flag, sizes) in test.size_flags() {
        launch = launch.flag(flag, sizes);
    }
    for (index, parameter) in parameters.iter().enumerate() {
        let listed = test
            .arguments
            .iter()
            .filter(|argument| argument.index == index);
        let input_or_else_output = listed.min_by_key(|argument| argument.is_output);
        launch = pass(
            launch,
            parameter,
            input_or_else_output.ok_or("an argument is not listed")?,
        )?;
    }

    let results = launch.run()?;
    for output in test.arguments.iter().filter(|argument| argument.is_output) {
        for_elements_of!(
            output,
            expect(&results, &parameters[output.index].name, output)
        )?;
    }
    Ok(())
}

/// piglit numbers a kernel's arguments, where the command line names them.
fn parameters(source: &Path, test: &Test) -> Result<Vec<KernelArg>, Failed> {
    let text = fs::read_to_string(source)?;
    let program = Program::compile(
        &source.to_string_lossy(),
        &text,
        &Options::parse(&test.options)?,
        AddressBits::Bits64,
    )?;
    let signature = program
        .kernels()
        .iter()
        .find(|signature| signature.name == test.kernel);
    Ok(signature.ok_or("the case has no such kernel")?.args.clone())
}

fn pass(launch: Launch, parameter: &KernelArg, argument: &Argument) -> Result<Launch, Failed> {
    if !argument.is_buffer {
        Ok(launch.arg(&parameter.name, by_value(parameter, argument)))
    } else if argument.values == ["NULL"] {
        Ok(launch.arg(&parameter.name, "null"))
    } else {
        for_elements_of!(argument, pass_buffer(launch, &parameter.name, argument))
    }
}

/// piglit matches types by size alone, so a vector may stand for a struct, and four components for three.
fn by_value(parameter: &KernelArg, argument: &Argument) -> String {
    let Argument {
        type_name, values, ..
    } = argument;
    if let [scalar] = &values[..] {
        scalar.clone()
    } else if parameter.type_name == *type_name {
        format!("[{}]", values.join(","))
    } else if parameter.type_name == type_name.replace('4', "3") {
        format!("[{}]", values[..3].join(","))
    } else {
        format!("struct:{type_name}=[{}]", values.join(","))
    }
}

fn numbers<T: FromStr>(argument: &Argument) -> Result<Vec<T>, Failed> {
    let number = |word: &String| {
        word.parse()
            .map_err(|_| format!("`{word}` is no {}", argument.type_name).into())
    };
    argument.values.iter().map(number).collect()
}

fn pass_buffer<T: Scalar + FromStr>(
    launch: Launch,
    name: &str,
    argument: &Argument,
) -> Result<Launch, Failed> {
    Ok(if argument.is_output {
        launch.output::<T>(name, argument.values.len())
    } else {
        launch.buffer(name, &numbers::<T>(argument)?)
    })
}

fn expect<T: Scalar + FromStr>(results: &Results, name: &str, output: &Argument) -> Outcome {
    results.expect(name, numbers::<T>(output)?.into_iter().enumerate())
}
