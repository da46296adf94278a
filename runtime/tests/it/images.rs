//! Images and samplers, against the formulas of the specification's chapter on them.

use kiln_abi::image::{Addressing, ChannelOrder, ChannelType, Format, ImageKind, SamplerMode};
use kiln_runtime::{Arg, Image, Kernel, NdRange, Route, Routing, Sampler};
use opencl3::memory::{CL_MEM_OBJECT_IMAGE2D, CL_MEM_READ_WRITE, get_supported_image_formats};

use crate::harness::{Rig, on_each_driver};

const RGBA_FLOAT: Format = Format {
    order: ChannelOrder::Rgba,
    channel_type: ChannelType::Float,
};

impl Rig {
    fn own_routes(&self) -> impl Iterator<Item = Route> {
        self.routes()
            .into_iter()
            .filter(|&route| route != Route::Driver)
    }

    fn image(&self, kind: ImageKind, format: Format, size: &[usize], texels: &[u8]) -> Image {
        Image::from_bytes(&self.context, kind, format, size, texels).unwrap()
    }

    fn formats(&self) -> Vec<Format> {
        let context = self.context.raw().get();
        let codes = get_supported_image_formats(context, CL_MEM_READ_WRITE, CL_MEM_OBJECT_IMAGE2D);
        let known = codes.unwrap().into_iter().map(|codes| Format {
            order: ChannelOrder::from_code(codes.image_channel_order).unwrap(),
            channel_type: ChannelType::from_code(codes.image_channel_data_type).unwrap(),
        });
        known.collect()
    }

    fn kernel_with(&self, source: &str, options: &[&str], route: Route) -> Kernel {
        let program = self.build(source, options, Routing::only(route));
        (program.and_then(|program| program.kernel("k"))).unwrap_or_else(|e| panic!("{route}: {e}"))
    }

    fn run(&self, kernel: &Kernel, args: &[Arg], global: &[usize]) {
        let launch = self.queue.launch(kernel, args, &NdRange::new(global));
        launch
            .and_then(|event| event.wait())
            .unwrap_or_else(|error| panic!("{error}"));
    }
}

/// The component of a colour that each stored channel holds.
fn components(order: ChannelOrder) -> Vec<usize> {
    match order {
        ChannelOrder::Intensity | ChannelOrder::Luminance | ChannelOrder::Depth => vec![0],
        _ => (order.name().chars())
            .map(|letter| "RGBA".find(letter).unwrap())
            .collect(),
    }
}

/// The least and the greatest number in a channel of integers.
fn range(ty: ChannelType) -> (f64, f64) {
    let count = 256f64.powi(ty.bytes() as i32);
    match ty.name().starts_with('S') {
        true => (-count / 2.0, count / 2.0 - 1.0),
        false => (0.0, count - 1.0),
    }
}

fn encode(ty: ChannelType, value: f64) -> Vec<u8> {
    let (least, most) = range(ty);
    let bits = match ty {
        ChannelType::Float => (value as f32).to_bits().into(),
        ChannelType::HalfFloat => half::f16::from_f64(value).to_bits().into(),
        _ if ty.name().contains("NORM") => f64::from(value as f32 * most as f32)
            .round_ties_even()
            .clamp(least, most) as i64,
        _ => value.clamp(least, most) as i64,
    };
    bits.to_le_bytes()[..ty.bytes()].to_vec()
}

fn decode(ty: ChannelType, bytes: &[u8]) -> f64 {
    let (least, most) = range(ty);
    let bits = bytes
        .iter()
        .rfold(0, |bits, &byte| bits << 8 | u32::from(byte));
    let number = f64::from(bits)
        + if f64::from(bits) > most {
            2.0 * least
        } else {
            0.0
        };
    match ty {
        ChannelType::Float => f32::from_bits(bits).into(),
        ChannelType::HalfFloat => half::f16::from_bits(bits as u16).into(),
        _ if ty.name().contains("NORM") => (number / most).max(-1.0),
        _ => number,
    }
}

fn colour(format: Format, texel: &[u8]) -> [f64; 4] {
    let mut colour = [0.0, 0.0, 0.0, 1.0];
    let channels = texel.chunks(format.channel_type.bytes());
    for (component, bytes) in components(format.order).into_iter().zip(channels) {
        colour[component] = decode(format.channel_type, bytes);
    }
    match format.order {
        ChannelOrder::Intensity => [colour[0]; 4],
        ChannelOrder::Luminance => [colour[0], colour[0], colour[0], 1.0],
        _ => colour,
    }
}

/// Writes `colours` to one image, and reads another.
const CONVERT: &str = "
kernel void k(global double4 *colours, write_only image2d_t to, image2d_t from, global int2 *codes) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    int i = at.y * get_image_width(to) + at.x;
    WRITE(to, at, CONVERT(colours[i]));
    colours[i] = convert_double4(at.y ? READ(from, at) : READ(from, CLK_FILTER_NEAREST, convert_float2(at)));
    *codes = (int2)(get_image_channel_order(from), get_image_channel_data_type(to));
}";

fn check_format(rig: &Rig, kernel: &Kernel, format: Format) {
    const SIZE: [usize; 2] = [19, 3];
    let ty = format.channel_type;
    let samples: &[f64] = match ty.name().split('_').next().unwrap() {
        "SIGNED" => &[
            0.,
            1.,
            -1.,
            127.,
            128.,
            -129.,
            32767.,
            -32769.,
            2147483647.,
            -2147483648.,
            77.,
        ],
        "UNSIGNED" => &[0., 1., 255., 256., 65535., 65536., 4294967295., 77., 40000.],
        _ => &[
            0.,
            1.,
            -1.,
            0.25,
            -0.375,
            2.5,
            0.8125,
            0.001953125,
            -0.96875,
        ],
    };
    let colours: Vec<f64> = samples
        .iter()
        .copied()
        .cycle()
        .take(4 * SIZE[0] * SIZE[1])
        .collect();
    let stored = colours.chunks(4).flat_map(|colour| {
        components(format.order)
            .into_iter()
            .flat_map(|at| encode(ty, colour[at]))
    });
    let stored: Vec<u8> = stored.collect();
    let to = rig.image(ImageKind::Plane, format, &SIZE, &vec![0x55; stored.len()]);
    let from = rig.image(ImageKind::Plane, format, &SIZE, &stored);
    let (buffer, codes) = (rig.buffer(&colours), rig.buffer(&[0u32; 2]));
    let args = [
        Arg::Buffer(&buffer),
        Arg::Image(&to),
        Arg::Image(&from),
        Arg::Buffer(&codes),
    ];
    rig.run(kernel, &args, &SIZE);

    let title = format!("{format} on {}", kernel.route());
    assert_eq!(
        rig.read::<u32>(&codes),
        [format.order as u32, ty as u32],
        "{title}"
    );
    assert_eq!(rig.queue.read_image(&to).unwrap(), stored, "{title}");
    let expected = stored
        .chunks(format.texel_bytes())
        .flat_map(|texel| colour(format, texel));
    for (expected, found) in expected.zip(rig.read::<f64>(&buffer)) {
        let allowed = if expected.fract() == 0.0 {
            0.0
        } else {
            1.5 * f64::from(f32::EPSILON)
        };
        assert!(
            (found - expected).abs() <= allowed * expected.abs(),
            "{title}: {found} for {expected}"
        );
    }
}

#[test]
fn each_format_is_written_and_read() {
    on_each_driver(|rig| {
        let mut formats = rig.formats();
        formats.retain(|format| format.order != ChannelOrder::Depth);
        // Host code is made for each format, so only the driver that has the most tries them all.
        let has_all = formats
            .iter()
            .any(|format| format.order == ChannelOrder::Ra);
        for route in rig.own_routes() {
            let mut formats = formats.clone();
            match route {
                Route::Native if has_all => {}
                Route::Native => formats = formats.into_iter().step_by(11).collect(),
                // There the driver decodes texels, and pocl 7.1 gets some other orders wrong.
                _ => formats.retain(|format| format.order == ChannelOrder::Rgba),
            }
            for (suffix, element, word) in [
                ("i", "int", "SIGNED"),
                ("ui", "uint", "UNSIGNED"),
                ("f", "float", ""),
            ] {
                let options = format!(
                    "-DREAD=read_image{suffix} -DWRITE=write_image{suffix} -DCONVERT=convert_{element}4"
                );
                let kernel = rig.kernel_with(CONVERT, &Vec::from_iter(options.split(' ')), route);
                for &format in &formats {
                    let first = format.channel_type.name().split('_').next().unwrap();
                    if first == word || (word.is_empty() && !first.ends_with("SIGNED")) {
                        check_format(rig, &kernel, format);
                    }
                }
            }
        }
    });
}

/// An image whose texels all differ, and what the specification says of reading it.
struct Model {
    kind: ImageKind,
    size: Vec<usize>,
    texels: Vec<[f32; 4]>,
}

impl Model {
    fn new(kind: ImageKind) -> Model {
        let size = [8, 4, 2][..kind.axes().into()].to_vec();
        let texel = |i: usize| [i as f32, (i * i % 17) as f32, -(i as f32), 2.0];
        let texels = (0..size.iter().product()).map(texel).collect();
        Model { kind, size, texels }
    }

    fn image(&self, rig: &Rig) -> Image {
        rig.image(
            self.kind,
            RGBA_FLOAT,
            &self.size,
            bytemuck::cast_slice(&self.texels),
        )
    }

    /// The texels along one axis that a coordinate touches, each with its weight. `None` is the border.
    fn taps(&self, mode: SamplerMode, axis: usize, s: f32) -> Vec<(Option<usize>, f32)> {
        let size = self.size[axis] as i32;
        if axis == usize::from(self.kind.dimensions()) {
            return vec![(
                Some((s.round_ties_even() as i32).clamp(0, size - 1) as usize),
                1.0,
            )];
        }
        let place = |i: i32| match mode.addressing {
            Addressing::Clamp => (0..size).contains(&i).then_some(i as usize),
            Addressing::Repeat => Some(i.rem_euclid(size) as usize),
            Addressing::MirroredRepeat => {
                Some(i.rem_euclid(2 * size).min((-1 - i).rem_euclid(2 * size)) as usize)
            }
            _ => Some(i.clamp(0, size - 1) as usize),
        };
        let u = if mode.normalized { s * size as f32 } else { s };
        let (low, share) = ((u - 0.5).floor() as i32, (u - 0.5).rem_euclid(1.0));
        match mode.linear {
            true => vec![(place(low), 1.0 - share), (place(low + 1), share)],
            false => vec![(place(u.floor() as i32), 1.0)],
        }
    }

    fn sample(&self, mode: SamplerMode, at: [f32; 4]) -> [f32; 4] {
        let mut taps = vec![(Some(0), 1.0)];
        for axis in (0..self.size.len()).rev() {
            let join = |&(outer, weight): &(Option<usize>, f32)| {
                self.taps(mode, axis, at[axis])
                    .into_iter()
                    .map(move |(inner, share)| {
                        (
                            outer
                                .zip(inner)
                                .map(|(outer, inner)| outer * self.size[axis] + inner),
                            weight * share,
                        )
                    })
            };
            taps = taps.iter().flat_map(join).collect();
        }
        let part = |&(index, weight): &(Option<usize>, f32), lane: usize| {
            index.map_or(0.0, |index| weight * self.texels[index][lane])
        };
        std::array::from_fn(|lane| taps.iter().map(|tap| part(tap, lane)).sum())
    }

    /// The lanes of a vector of four that make a coordinate.
    fn selector(&self) -> &str {
        ["x", "xy", "xyzw"][self.size.len() - 1]
    }
}

/// Those with a defined result beyond the edges.
fn modes() -> Vec<SamplerMode> {
    let all = (0..0x30)
        .filter_map(|flags| SamplerMode::from_flags(flags).filter(|mode| mode.flags() == flags));
    let is_defined = |mode: &SamplerMode| match mode.addressing {
        Addressing::None => false,
        Addressing::Repeat | Addressing::MirroredRepeat => mode.normalized,
        _ => true,
    };
    all.filter(is_defined).collect()
}

#[test]
fn each_kind_is_sampled_in_each_mode() {
    use ImageKind::*;
    const POINTS: usize = 203;
    // All are odd multiples of 1/64, so no coordinate lies between texels and all sums are exact.
    let point = |i: usize| [7, 31, 53, 0].map(|step| ((i * step % POINTS) as f32 - 80.5) / 32.0);
    let points: Vec<[f32; 4]> = (0..POINTS).map(point).collect();
    on_each_driver(|rig| {
        let modes = modes();
        let samplers: Vec<_> = modes
            .iter()
            .map(|&mode| Sampler::new(&rig.context, mode).unwrap())
            .collect();
        for (model, route) in [Line, LineArray, Plane, PlaneArray, Volume]
            .map(Model::new)
            .iter()
            .flat_map(|model| rig.own_routes().map(move |route| (model, route)))
        {
            // Every other sampler is a literal.
            let sampler =
                |at: usize| [format!("s{at}"), modes[at].flags().to_string()][at % 2].clone();
            let read = |at| {
                format!(
                    "*out++ = read_imagef(image, {}, at.{});\n",
                    sampler(at),
                    model.selector()
                )
            };
            let source = format!(
                "kernel void k({} image, global float4 *points, global float4 *out{}) {{
                    float4 at = points[get_global_id(0)];
                    out += get_global_id(0) * {};
                    {}
                }}",
                model.kind.name(),
                String::from_iter(
                    (0..modes.len())
                        .step_by(2)
                        .map(|at| format!(", sampler_t s{at}"))
                ),
                modes.len(),
                String::from_iter((0..modes.len()).map(read)),
            );
            let (image, input) = (model.image(rig), rig.buffer(&points));
            let out = rig.buffer(&vec![[0f32; 4]; POINTS * modes.len()]);
            let mut args = vec![Arg::Image(&image), Arg::Buffer(&input), Arg::Buffer(&out)];
            args.extend(samplers.iter().step_by(2).map(Arg::Sampler));
            rig.run(&rig.kernel(&source, route), &args, &[POINTS]);
            for (i, found) in rig.read::<[f32; 4]>(&out).into_iter().enumerate() {
                let (at, mode) = (points[i / modes.len()], modes[i % modes.len()]);
                assert_eq!(
                    found,
                    model.sample(mode, at),
                    "{:?} on {route}: {mode:?} at {at:?}",
                    model.kind
                );
            }
        }
    });
}

#[test]
fn each_kind_is_measured_and_copied() {
    on_each_driver(|rig| {
        let kinds = ImageKind::ALL.into_iter().filter(|kind| !kind.is_depth());
        for (model, route) in
            kinds.flat_map(|kind| rig.own_routes().map(move |route| (Model::new(kind), route)))
        {
            let mut queries =
                ["width", "height", "depth"][..model.kind.dimensions().into()].to_vec();
            queries.extend(model.kind.is_array().then_some("array_size"));
            let source = format!(
                "kernel void k({0} from, write_only {0} to, global ulong *sizes) {{
                    int4 at = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);
                    write_imagef(to, at.{1}, read_imagef(from, at.{1}));
                    {2}
                }}",
                model.kind.name(),
                model.selector(),
                String::from_iter(
                    queries
                        .iter()
                        .map(|query| format!("*sizes++ = get_image_{query}(to);"))
                ),
            );
            let (from, to) = (model.image(rig), model.image(rig));
            rig.queue
                .write_image(&to, &vec![0; to.packed_size()])
                .unwrap();
            let sizes = rig.buffer(&vec![0usize; queries.len()]);
            let args = [Arg::Image(&from), Arg::Image(&to), Arg::Buffer(&sizes)];
            rig.run(&rig.kernel(&source, route), &args, &model.size);
            let title = format!("{:?} on {route}", model.kind);
            assert_eq!(rig.read::<usize>(&sizes), model.size, "{title}");
            let copied = rig.queue.read_image(&to).unwrap();
            assert_eq!(
                copied,
                bytemuck::cast_slice::<_, u8>(&model.texels),
                "{title}"
            );
        }
    });
}

#[test]
fn handles_pass_through_functions_and_variables() {
    const SOURCE: &str = "
        constant sampler_t border = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
        float4 pick(image2d_t image, sampler_t sampler, int x) {
            return read_imagef(image, sampler, (int2)(x, 1));
        }
        kernel void k(image2d_t from, read_write image2d_t both) {
            const sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
            int2 at = (int2)(get_global_id(0), get_image_dim(both).y - 1);
            float4 sum = pick(from, border, at.x - 2) + pick(from, edge, at.x + 2);
            write_imagef(both, at, read_imagef(both, at) + sum);
        }";
    on_each_driver(|rig| {
        let model = Model::new(ImageKind::Plane);
        let red = |x: usize, y: usize| model.texels[8 * y + x][0];
        let left = |x: usize| x.checked_sub(2).map_or(0.0, |x| red(x, 1));
        let expected = Vec::from_iter((0..8).map(|x| red(x, 3) + left(x) + red(7.min(x + 2), 1)));
        for (route, option) in rig
            .own_routes()
            .flat_map(|route| [(route, "-w"), (route, "-cl-opt-disable")])
        {
            let kernel = rig.kernel_with(SOURCE, &["-cl-std=CL3.0", option], route);
            let (from, both) = (model.image(rig), model.image(rig));
            rig.run(&kernel, &[Arg::Image(&from), Arg::Image(&both)], &[8]);
            let texels: Vec<[f32; 4]> = rig
                .queue
                .read_image(&both)
                .unwrap()
                .chunks(16)
                .map(bytemuck::pod_read_unaligned)
                .collect();
            let found = Vec::from_iter(texels[24..].iter().map(|texel| texel[0]));
            assert_eq!(found, expected, "{route} {option}");
        }
    });
}

#[test]
fn native_code_takes_an_image_that_is_chosen_as_it_runs_and_stays_inside_it() {
    const SOURCE: &str = "
        kernel void k(image2d_t a, image2d_t b, write_only image2d_t to, global float *out) {
            int i = get_global_id(0);
            out[i] = read_imageh(i & 1 ? a : b, (int2)(i * 100000 - 100000, 0)).x;
            write_imagef(to, (int2)(i * 100000 - 100000, 0), 9.0f);
        }";
    on_each_driver(|rig| {
        let bytes = Format {
            order: ChannelOrder::R,
            channel_type: ChannelType::UnormInt8,
        };
        let [b, to] = [(); 2].map(|()| Model::new(ImageKind::Plane).image(rig));
        let (a, out) = (
            rig.image(ImageKind::Plane, bytes, &[2, 1], &[0, 255]),
            rig.buffer(&[5f32; 4]),
        );
        let args = [
            Arg::Image(&a),
            Arg::Image(&b),
            Arg::Image(&to),
            Arg::Buffer(&out),
        ];
        let kernel = rig.kernel(SOURCE, Route::Native);
        rig.run(&kernel, &args, &[4]);
        assert_eq!(rig.read::<f32>(&out), [0.0, 0.0, 7.0, 1.0]);
        let [before, after] = [&b, &to].map(|image| rig.queue.read_image(image).unwrap());
        assert_eq!(
            (&after[..4], &after[16..]),
            (&9f32.to_le_bytes()[..], &before[16..])
        );

        let line = Model::new(ImageKind::Line).image(rig);
        let args = [Arg::Image(&line), args[1], args[2], args[3]];
        let error = rig
            .queue
            .launch(&kernel, &args, &NdRange::new(&[1]))
            .unwrap_err();
        assert_eq!(
            error.to_string(),
            "argument `a` (`image2d_t`) of kernel `k` got an `image1d_t`"
        );
    });
}
