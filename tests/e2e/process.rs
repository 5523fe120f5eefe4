//! The command as a process: its adapter, its pipes and its signals.

use std::process::Stdio;

use crate::headless::TestDir;
use crate::support::{Run, lodscope};

#[test]
fn the_doctor_passes_this_machines_adapter() {
    let report = lodscope().arg("doctor").json();
    let checks = report["checks"].as_array().unwrap();
    assert!(checks.iter().filter(|check| check["status"] == "passed").count() >= 11, "{report}");
}

#[test]
#[cfg(unix)]
fn a_name_with_control_characters_is_escaped_on_the_terminal() {
    let dir = crate::headless::TestDir::new();
    let name = "a\x1b[2J\nb.obj";
    std::fs::rename(dir.path("ring.obj"), dir.path(name)).unwrap();
    for words in ["info", "bake --levels 2 -o out", "pops --levels 2 --size 64x64", "audit"] {
        let output = dir.run(words).arg(name).output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(output.status.success() && text.contains("[2J"), "{words}: {text}");
        assert!(!text.contains('\x1b') && !text.contains("\nb"), "{words}: {text}");
    }
}

/// The job would take an hour, and is killed at its first line.
#[test]
fn a_long_job_logs_its_progress_where_there_is_no_terminal() {
    use std::io::BufRead;
    let dir = crate::headless::TestDir::new();

    let mut job = dir
        .run("pops ring.obj --levels 2 --distances 2 --size 2000x2000 --directions 500")
        .stderr(std::process::Stdio::piped())
        .spawn()
        .unwrap();
    let line = std::io::BufReader::new(job.stderr.take().unwrap()).lines().next().unwrap().unwrap();
    job.kill().unwrap();
    job.wait().unwrap();
    assert!(line.starts_with("progress: ") && line.ends_with('%'), "{line}");
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let dir = TestDir::new();
    for words in ["info ring.obj", "info ring.obj --json", "completions bash", "--help"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = dir.run(words).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{words}: {output:?}");
    }
}

#[test]
fn help_has_examples_and_completions_know_the_flags() {
    let text = |words| String::from_utf8(lodscope().words(words).output().unwrap().stdout).unwrap();
    assert!(text("bake --help").contains("lodscope bake scan.ply --clusters"));
    assert!(text("completions zsh").contains("--max-pop"));
    assert_eq!(text("--version").trim(), concat!("lodscope ", env!("CARGO_PKG_VERSION")));
}

#[test]
fn an_adapter_is_chosen_by_name_and_a_wrong_name_lists_them() {
    let dir = TestDir::new();
    let usual = dir.run("render ring.obj -o a.png").json()["adapter"].as_str().unwrap().to_owned();
    assert!(
        dir.run("render ring.obj -o a.png --adapter no-such").stderr_on_exit(1).contains(&usual)
    );
    assert_eq!(
        dir.run("render ring.obj -o a.png --adapter").arg(usual.to_uppercase()).json()["adapter"],
        usual
    );
}

#[test]
#[cfg(target_os = "linux")]
fn gl_draws_what_vulkan_does_or_says_why_not() {
    let dir = TestDir::new();
    for words in [
        "--msaa on --shadows on",
        "--instances 99 --occlusion on",
        "--geometry clusters",
        "--geometry subdivision --depth 1",
    ] {
        let [gl, vulkan] = ["gl", "vulkan"].map(|backend| {
            let report = dir
                .run(&format!(
                    "render ring.obj --size 320x180 {words} --backend {backend} -o a.png"
                ))
                .json();
            assert!(report["adapter"].as_str().unwrap().contains(backend));
            image::open(dir.path("a.png")).unwrap().into_rgb8()
        });
        let unlike = gl.iter().zip(vulkan.iter()).filter(|(a, b)| a.abs_diff(**b) > 16).count();
        assert!(unlike < gl.len() / 100, "{words}: {unlike}");
    }
    let stderr_on_exit =
        dir.run("render ring.obj --backend gl --msaa on --occlusion on -o a.png").stderr_on_exit(1);
    assert!(
        stderr_on_exit.contains("cannot cull by occlusion with MSAA on under gl"),
        "{stderr_on_exit}"
    );
}

#[test]
#[cfg(unix)]
fn ctrl_c_in_the_middle_of_a_write_leaves_no_file() {
    let dir = TestDir::new();
    // One ring placed so often that writing them all out takes seconds.
    dir.run("bake ring.obj --instances 900 --hlod on --levels 1 -o tiles").json();
    let names =
        || Vec::from_iter(dir.0.path().read_dir().unwrap().map(|entry| entry.unwrap().file_name()));
    let before = names();
    let mut command = dir.run("simplify tiles/tileset.scene.glb --ratio 1 -o many.obj");
    // A shell's background jobs inherit an ignored SIGINT, which lodscope leaves ignored.
    // SAFETY: `signal` may be called between fork and exec.
    unsafe {
        std::os::unix::process::CommandExt::pre_exec(&mut command, || {
            libc::signal(libc::SIGINT, libc::SIG_DFL);
            Ok(())
        })
    };
    let mut child = command.stderr(Stdio::null()).spawn().unwrap();
    while names().len() == before.len() {
        assert!(child.try_wait().unwrap().is_none(), "it ended before it was seen writing");
        std::thread::yield_now();
    }
    // SAFETY: the child has not been waited for, so its id is still its own.
    unsafe { libc::kill(child.id() as i32, libc::SIGINT) };
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert_eq!(names(), before);
}

#[test]
fn a_closed_pipe_hides_no_failure() {
    let dir = TestDir::new();
    std::fs::write(dir.path("bad.obj"), "f 1 2 3").unwrap();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let message = dir.run("bake ring.obj bad.obj -o out").stdout(writer).stderr_on_exit(1);
    assert!(message.contains("1 of 2 files failed"), "{message}");
}

/// A software adapter's memory is the process's, so a limit on that runs it out.
#[test]
#[cfg(target_os = "linux")]
fn running_out_of_gpu_memory_is_a_message() {
    const BYTES: libc::rlim_t = 2 << 30;
    let dir = TestDir::new();
    let mut command =
        dir.run("render ring.obj --adapter llvmpipe --size 8192x8192 --msaa on -o a.png");
    // Each thread reserves address space of its own.
    command.envs([("RAYON_NUM_THREADS", "2"), ("LP_NUM_THREADS", "2"), ("MALLOC_ARENA_MAX", "1")]);
    // SAFETY: `setrlimit` is one system call, so it may be made between fork and exec.
    unsafe {
        std::os::unix::process::CommandExt::pre_exec(&mut command, || {
            libc::setrlimit(libc::RLIMIT_AS, &libc::rlimit { rlim_cur: BYTES, rlim_max: BYTES });
            Ok(())
        })
    };
    let message = command.stderr_on_exit(1);
    assert!(message.contains("ran out of memory") && !dir.path("a.png").exists(), "{message}");
}
