//! How much more memory the system can provide.
//!
//! Linux grants memory that it does not have, and kills the process that then uses it, so it must
//! be asked. So does macOS, which grows its swap first, so only the size of the machine is a guide
//! there. Windows refuses what it cannot provide.
//!
//! Linux is read here, since `sysinfo` sees only the top cgroup.

use std::fs::read_to_string;
use std::path::Path;

/// Where a version of cgroups keeps a group's limit, and which counts of `memory.stat` are pages
/// that cannot be dropped. A group's total usage is too high, as it includes cached files.
struct Hierarchy {
    controller: &'static str,
    limit: &'static str,
    used: [&'static str; 2],
}

const HIERARCHIES: [Hierarchy; 2] = [
    Hierarchy {
        controller: "",
        limit: "memory.max",
        used: ["anon", "shmem"],
    },
    Hierarchy {
        controller: "memory",
        limit: "memory.limit_in_bytes",
        used: ["total_rss", "total_shmem"],
    },
];

/// The bytes that the machine, and every cgroup that this process is in, can still provide.
pub(crate) fn spare_memory() -> Option<u64> {
    if cfg!(target_os = "linux") {
        spare_under(Path::new("/"))
    } else {
        machine_size()
    }
}

#[cfg(target_os = "macos")]
fn machine_size() -> Option<u64> {
    let mut system = sysinfo::System::new();
    system.refresh_memory();
    Some(system.total_memory()).filter(|&bytes| bytes > 0)
}

#[cfg(not(target_os = "macos"))]
fn machine_size() -> Option<u64> {
    None
}

/// What `ulimit -v` leaves, if it is set.
pub(crate) fn spare_address_space() -> Option<u64> {
    let limits = read_to_string("/proc/self/limits").ok()?;
    let limit = field(&limits.replace("Max address space", "limit"), "limit")?;
    let used = field(&read_to_string("/proc/self/status").ok()?, "VmSize:")?;
    Some(limit.saturating_sub(used * 1024))
}

fn spare_under(root: &Path) -> Option<u64> {
    let machine = read_to_string(root.join("proc/meminfo")).ok()?;
    let kilobytes = field(&machine, "MemAvailable:")? + field(&machine, "SwapFree:").unwrap_or(0);
    let mut spare = kilobytes * 1024;
    let memberships = read_to_string(root.join("proc/self/cgroup")).unwrap_or_default();
    for line in memberships.lines() {
        let [_, controllers, group] = line.splitn(3, ':').collect::<Vec<_>>()[..] else {
            continue;
        };
        for hierarchy in &HIERARCHIES {
            if controllers
                .split(',')
                .any(|name| name == hierarchy.controller)
            {
                let mount = root.join("sys/fs/cgroup").join(hierarchy.controller);
                // Any group above may hold the limit, and a container sees its own as the top one.
                let groups = Path::new(group.trim_start_matches('/')).ancestors();
                let spares = groups.filter_map(|group| hierarchy.spare(&mount.join(group)));
                spare = spares.fold(spare, u64::min);
            }
        }
    }
    Some(spare)
}

impl Hierarchy {
    /// `None` if the group has no limit. The host's swap is not counted, as the group may have none.
    fn spare(&self, group: &Path) -> Option<u64> {
        let limit: u64 = read_to_string(group.join(self.limit))
            .ok()?
            .trim()
            .parse()
            .ok()?;
        let counts = read_to_string(group.join("memory.stat")).ok()?;
        let used = self.used.iter().filter_map(|name| field(&counts, name));
        Some(limit.saturating_sub(used.sum()))
    }
}

/// The number after `name` at the start of a line.
fn field(text: &str, name: &str) -> Option<u64> {
    text.lines().find_map(|line| {
        let mut words = line.split_whitespace();
        (words.next()? == name).then(|| words.next()?.parse().ok())?
    })
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::spare_under;

    fn spare(name: &str, files: &[(&str, &str)]) -> Option<u64> {
        let root = std::env::temp_dir().join(format!("isel-{name}-{}", std::process::id()));
        let machine = ("proc/meminfo", "MemAvailable:  80 kB\nSwapFree:  20 kB\n");
        for (path, text) in files.iter().chain([&machine]) {
            let path = root.join(path);
            fs::create_dir_all(path.parent()?).ok()?;
            fs::write(path, text).ok()?;
        }
        let found = spare_under(&root);
        fs::remove_dir_all(root).ok()?;
        found
    }

    #[test]
    fn without_a_limit_the_machine_and_its_swap_count() {
        let files = [
            ("proc/self/cgroup", "0::/\n"),
            ("sys/fs/cgroup/memory.max", "max\n"),
        ];
        assert_eq!(spare("machine", &files), Some(102_400));
    }

    #[test]
    fn the_tightest_of_nested_groups_counts_without_swap_or_cached_files() {
        let files = [
            ("proc/self/cgroup", "0::/jobs/ours/step\n"),
            ("sys/fs/cgroup/jobs/memory.max", "9000\n"),
            (
                "sys/fs/cgroup/jobs/memory.stat",
                "anon_thp 1\nanon 6000\nfile 2500\nshmem 500\n",
            ),
            ("sys/fs/cgroup/jobs/ours/memory.max", "5000\n"),
            ("sys/fs/cgroup/jobs/ours/memory.stat", "anon 1000\n"),
            ("sys/fs/cgroup/jobs/ours/step/memory.max", "max\n"),
        ];
        assert_eq!(spare("nested", &files), Some(2500));
    }

    #[test]
    fn a_container_under_version_1_sees_its_limit_at_the_top() {
        let files = [
            (
                "proc/self/cgroup",
                "5:cpu:/other\n4:memory:/docker/abc\n0::/\n",
            ),
            ("sys/fs/cgroup/memory/memory.limit_in_bytes", "5000\n"),
            (
                "sys/fs/cgroup/memory/memory.stat",
                "rss 1\ntotal_rss 1000\n",
            ),
        ];
        assert_eq!(spare("first", &files), Some(4000));
    }
}
