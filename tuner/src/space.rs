//! What can be varied for one kernel, and the variant that each choice of values stands for.

use anyhow::{Result, ensure};
use kiln_compiler::Sizes;
use kiln_jobs::expression::Expression;
use kiln_jobs::launch::Rules;
use kiln_jobs::worker::{Properties, Variant};

use crate::forest::Point;
use crate::journal::Settings;
use crate::knobs::{self, KNOBS, Knob, Serves};

/// The value that leaves a choice to Kiln, or as the launch has it.
pub const DEFAULT: &str = "default";

#[derive(serde::Serialize)]
pub struct Parameter {
    pub name: String,
    pub values: Vec<String>,
    #[serde(skip)]
    role: Role,
}

#[derive(Clone, Copy)]
enum Role {
    Define,
    Knob(&'static Knob),
    Local(usize),
}

pub struct Space {
    /// The macros come first, as the rules' variables do.
    pub parameters: Vec<Parameter>,
    /// The point that is nearest to the launch as it stands.
    pub start: Point,
    rules: Rules,
    /// The macros that the launch defines, as `NAME=VALUE`.
    given: Vec<String>,
    /// Those of the kernel's launches, if all have the same.
    sizes: Option<Sizes>,
    group_limit: usize,
}

/// For each of [`KNOBS`], a script that shows whether it changes a kernel.
pub fn probes() -> Vec<String> {
    let probe = |knob: &Knob| knobs::script(&[(knob, knob.values[knob.values.len() - 1])]);
    KNOBS.iter().map(probe).collect()
}

impl Space {
    /// `launches` are the different sizes that the kernel is launched with: at least one.
    pub fn new(
        rules: Rules,
        options: &[String],
        launches: &[Sizes],
        properties: &Properties,
    ) -> Result<Space> {
        let dimensions = launches[0].global.len();
        for (key, sizes) in [("global", &rules.global), ("local", &rules.local)] {
            ensure!(
                sizes.as_ref().is_none_or(|sizes| sizes.len() == dimensions),
                "`{key}` in `[tune]` must have as many sizes as the launch: {dimensions}"
            );
            ensure!(
                sizes.is_none() || launches.len() == 1,
                "`{key}` in `[tune]` is for a kernel whose launches all have the same sizes"
            );
        }
        let given = options.iter().filter_map(|o| o.strip_prefix("-D"));
        let mut space = Space {
            parameters: Vec::new(),
            start: Vec::new(),
            rules,
            given: given.map(str::to_owned).collect(),
            sizes: (launches.len() == 1).then(|| launches[0].clone()),
            group_limit: properties.group_limit,
        };
        space.add_defines();
        space.add_knobs(properties, dimensions);
        space.add_local_sizes(properties);
        Ok(space)
    }

    fn add(&mut self, name: &str, role: Role, values: Vec<String>, start: usize) {
        let name = name.to_owned();
        self.parameters.push(Parameter { name, values, role });
        self.start.push(start);
    }

    fn add_defines(&mut self) {
        for (name, values) in self.rules.defines.clone() {
            let is_given = |value: &String| self.given.contains(&format!("{name}={value}"));
            let start = values.iter().position(is_given).unwrap_or(0);
            self.add(&name, Role::Define, values, start);
        }
    }

    fn add_knobs(&mut self, properties: &Properties, dimensions: usize) {
        for (knob, &changes_kernel) in KNOBS.iter().zip(&properties.changed_by_probe) {
            let serves = match knob.serves {
                Serves::EveryRoute => true,
                Serves::Native(fewest) => properties.is_native && dimensions >= fewest,
                Serves::Drivers => !properties.is_native,
                Serves::Gpus(fewest) => properties.is_gpu && dimensions >= fewest,
            };
            if serves && changes_kernel {
                let values = [DEFAULT].iter().chain(knob.values);
                let values = values.map(|&value| value.to_owned()).collect();
                self.add(knob.name, Role::Knob(knob), values, 0);
            }
        }
    }

    /// A kernel that can tell its local size may be written for the one that it is given, so only
    /// the rules may change that.
    fn add_local_sizes(&mut self, properties: &Properties) {
        let Some(Sizes { global, local }) = self.sizes.clone() else {
            return;
        };
        let is_bound =
            properties.requires_local_size || (properties.observes_groups && local.is_some());
        if is_bound || self.rules.local.is_some() {
            return;
        }
        for (dimension, name) in ["local.x", "local.y", "local.z"].into_iter().enumerate() {
            let matters = !properties.ignores_local_size[dimension];
            let Some(&extent) = global.get(dimension).filter(|&&e| e > 1 && matters) else {
                continue;
            };
            let given = local.as_ref().map(|local| local[dimension]);
            let mut sizes = group_extents(extent, properties.local_limits[dimension]);
            sizes.extend(given.filter(|given| !sizes.contains(given)));
            sizes.sort_unstable();
            let start = sizes.iter().position(|&size| Some(size) == given);
            let unchosen = given.is_none().then(|| DEFAULT.to_owned());
            let values = unchosen
                .into_iter()
                .chain(sizes.iter().map(usize::to_string));
            let role = Role::Local(dimension);
            self.add(name, role, values.collect(), start.unwrap_or(0));
        }
    }

    pub fn value_counts(&self) -> Vec<usize> {
        self.parameters.iter().map(|p| p.values.len()).collect()
    }

    /// The parameters that are not left to Kiln.
    fn chosen<'a>(&'a self, point: &'a [usize]) -> impl Iterator<Item = (&'a Parameter, &'a str)> {
        let pairs = self.parameters.iter().zip(point);
        let pairs = pairs.map(|(parameter, &at)| (parameter, parameter.values[at].as_str()));
        pairs.filter(|(parameter, value)| {
            matches!(parameter.role, Role::Define) || *value != DEFAULT
        })
    }

    pub fn settings(&self, point: &[usize]) -> Settings {
        let named = |(parameter, value): (&Parameter, &str)| (parameter.name.clone(), value.into());
        self.chosen(point).map(named).collect()
    }

    /// The point with these settings, unless they come from another space.
    pub fn point(&self, settings: &Settings) -> Option<Point> {
        let positions = self.parameters.iter().map(|parameter| {
            let value = settings
                .get(&parameter.name)
                .map_or(DEFAULT, String::as_str);
            parameter.values.iter().position(|known| known == value)
        });
        let point: Point = positions.collect::<Option<_>>()?;
        (self.settings(&point) == *settings && self.allows(&point)).then_some(point)
    }

    pub fn allows(&self, point: &[usize]) -> bool {
        self.new_sizes(point).is_some()
    }

    /// The global and local size where they are not the launch's, or `None` if a rule is broken.
    fn new_sizes(&self, point: &[usize]) -> Option<[Option<Vec<usize>>; 2]> {
        let macros = self.chosen(point).take(self.rules.defines.len());
        let variables: Vec<i64> = macros.map(|(_, v)| v.parse().unwrap_or(0)).collect();
        let holds = |rule: &Expression| rule.evaluate(&variables).is_some_and(|value| value != 0);
        if !self.rules.constraints.iter().all(holds) {
            return None;
        }
        let Some(given) = &self.sizes else {
            return Some([None, None]);
        };
        let global = match &self.rules.global {
            Some(sizes) => evaluate(sizes, &variables)?,
            None => given.global.clone(),
        };
        let mut local = match &self.rules.local {
            Some(sizes) => Some(evaluate(sizes, &variables)?),
            None => given.local.clone(),
        };
        for (parameter, value) in self.chosen(point) {
            if let Role::Local(dimension) = parameter.role {
                local.get_or_insert_with(|| vec![1; global.len()])[dimension] =
                    value.parse().ok()?;
            }
        }
        let local = local.filter(|local| Some(local) != given.local.as_ref());
        let fits = local.as_ref().is_none_or(|local| {
            let items = local.iter().fold(1, |all: usize, &n| all.saturating_mul(n));
            let mut pairs = global.iter().zip(local);
            items <= self.group_limit && pairs.all(|(whole, &part)| whole.is_multiple_of(part))
        });
        fits.then(|| [Some(global).filter(|global| *global != given.global), local])
    }

    /// The point must be allowed.
    pub fn variant(&self, point: &[usize]) -> Variant {
        let (mut choices, mut defines) = (Vec::new(), Vec::new());
        for (parameter, value) in self.chosen(point) {
            match parameter.role {
                Role::Knob(knob) => choices.push((knob, value)),
                Role::Define => defines.push(format!("{}={value}", parameter.name)),
                Role::Local(_) => {}
            }
        }
        defines.retain(|define| !self.given.contains(define));
        let [global, local] = self.new_sizes(point).unwrap_or_default();
        Variant {
            script: (!choices.is_empty()).then(|| knobs::script(&choices)),
            defines,
            global,
            local,
        }
    }
}

fn evaluate(sizes: &[Expression], variables: &[i64]) -> Option<Vec<usize>> {
    let size = |size: &Expression| usize::try_from(size.evaluate(variables)?).ok();
    let positive = sizes.iter().map(|each| size(each).filter(|&size| size > 0));
    positive.collect()
}

/// Divisors of `extent` up to `limit`, one for each power of two: itself, or the next above it.
fn group_extents(extent: usize, limit: usize) -> Vec<usize> {
    let limit = limit.min(extent).min(1024);
    let mut divisors: Vec<usize> = (1..=limit).filter(|&n| extent.is_multiple_of(n)).collect();
    divisors.dedup_by_key(|divisor| divisor.ilog2());
    divisors
}

#[cfg(test)]
mod tests {
    use super::*;
    use kiln_jobs::launch::TuneTable;

    fn space(table: &str, local: Option<Vec<usize>>, observes_groups: bool) -> Space {
        let rules = toml::from_str::<TuneTable>(table).unwrap().rules().unwrap();
        let properties = Properties {
            observes_groups,
            group_limit: 256,
            local_limits: [256; 3],
            ..Properties::default()
        };
        let global = vec![96, 100];
        let launches = [Sizes { global, local }];
        Space::new(rules, &["-DT=4".into()], &launches, &properties).unwrap()
    }

    #[test]
    fn local_sizes_divide_the_global_size_and_fit_the_device() {
        let space = space("", None, true);
        assert_eq!(
            space.parameters[1].values.join(" "),
            "default 1 2 4 10 20 50 100"
        );
        assert_eq!(space.variant(&space.start), Variant::default());
        assert_eq!(space.variant(&[4, 0]).local, Some(vec![8, 1]));
        assert!(space.allows(&[4, 5]) && !space.allows(&[4, 6]));
    }

    #[test]
    fn a_local_size_that_the_kernel_can_tell_is_kept() {
        assert_eq!(space("", Some(vec![8, 4]), true).parameters.len(), 0);
        assert_eq!(space("", Some(vec![8, 4]), false).parameters.len(), 2);
    }

    #[test]
    fn sizes_and_constraints_follow_the_macros() {
        let table = "constraints = ['T > W']\nglobal = ['96 / W', 100]\nlocal = ['T', 1]\n\
                     [defines]\nT = [2, 4, 7]\nW = [1, 2]";
        let space = space(table, Some(vec![4, 1]), true);
        assert_eq!(space.start, [1, 0]);
        assert!(!space.allows(&[0, 1]) && !space.allows(&[2, 0]));
        let variant = space.variant(&[1, 1]);
        assert_eq!(variant.defines, ["W=2"]);
        assert_eq!((variant.global, variant.local), (Some(vec![48, 100]), None));
        assert_eq!(space.point(&space.settings(&[1, 1])), Some(vec![1, 1]));
    }
}
