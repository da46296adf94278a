//! What the machine has: its processor and its GPUs.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::sync::LazyLock;
use std::{fs, thread};

/// As many as the affinity mask and the cgroup's quota allow.
pub fn cpu_count() -> usize {
    static COUNT: LazyLock<usize> =
        LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from));
    *COUNT
}

/// A number for the processor's maker and model.
#[cfg(target_arch = "x86_64")]
pub fn processor_model() -> Option<u64> {
    use std::arch::x86_64::__cpuid;
    Some(u64::from(__cpuid(0).ebx) << 32 | u64::from(__cpuid(1).eax))
}

/// A number for the processor's maker and model.
#[cfg(target_arch = "aarch64")]
pub fn processor_model() -> Option<u64> {
    let registers = Path::new("/sys/devices/system/cpu/cpu0/regs/identification");
    read_hex(&registers.join("midr_el1"))
}

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
compile_error!("`processor_model` must tell this kind of processor's models apart, for the cache");

pub fn processor_name() -> Option<String> {
    processor_fact("model name")
}

pub fn processor_megahertz() -> Option<u32> {
    Some(processor_fact("cpu MHz")?.parse::<f64>().ok()? as u32)
}

/// Only the first processor's lines are read, as a machine with many is slow to describe them all.
fn processor_fact(name: &str) -> Option<String> {
    let lines = BufReader::with_capacity(512, File::open("/proc/cpuinfo").ok()?).lines();
    let mut lines = (lines.map_while(Result::ok)).take_while(|line| !line.is_empty());
    lines.find_map(|line| {
        let (key, value) = line.split_once(':')?;
        (key.trim() == name).then(|| value.trim().to_owned())
    })
}

/// The size of the processor's largest cache.
pub fn cache_bytes() -> Option<u64> {
    let caches = fs::read_dir("/sys/devices/system/cpu/cpu0/cache").ok()?;
    let kibibytes = caches.filter_map(|cache| {
        let size = fs::read_to_string(cache.ok()?.path().join("size")).ok()?;
        size.trim().strip_suffix('K')?.parse::<u64>().ok()
    });
    Some(kibibytes.max()? << 10)
}

/// The PCI number of each GPU's maker.
pub fn gpu_vendors() -> Vec<u32> {
    gpu_vendors_in(Path::new("/sys/bus/pci/devices"))
}

fn gpu_vendors_in(bus: &Path) -> Vec<u32> {
    const DISPLAY_CLASS: u64 = 3;
    let devices = fs::read_dir(bus).into_iter().flatten();
    let vendor = |device: &Path| {
        read_hex(&device.join("class")).filter(|class| class >> 16 == DISPLAY_CLASS)?;
        read_hex(&device.join("vendor"))?.try_into().ok()
    };
    (devices.filter_map(|device| vendor(&device.ok()?.path()))).collect()
}

fn read_hex(file: &Path) -> Option<u64> {
    let text = fs::read_to_string(file).ok()?;
    u64::from_str_radix(text.trim().strip_prefix("0x")?, 16).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_gpus_are_listed() {
        let bus = tempfile::tempdir().unwrap();
        let (gpu, network_card) = ("0x030200\n", "0x020000\n");
        for (vendor, class) in [("0x10de", gpu), ("0x8086", network_card)] {
            let device = bus.path().join(vendor);
            fs::create_dir(&device).unwrap();
            fs::write(device.join("vendor"), vendor).unwrap();
            fs::write(device.join("class"), class).unwrap();
        }
        assert_eq!(gpu_vendors_in(bus.path()), [0x10de]);
    }
}
