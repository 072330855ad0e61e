//! Starting a program as an MPI job that stays on this host. The tests of projects use this too.

use std::process::Command;

/// `command` as each of `ranks` processes. The job is ended if it takes ten minutes.
pub fn mpirun(ranks: usize, command: &Command) -> Command {
    let mut launcher = Command::new("mpirun");
    launcher.args([
        "--oversubscribe",
        "--timeout",
        "600",
        "-n",
        &ranks.to_string(),
    ]);
    launcher.arg(command.get_program()).args(command.get_args());
    let set = command
        .get_envs()
        .filter_map(|(name, value)| Some((name, value?)));
    launcher.envs(set).envs([
        ("OMPI_ALLOW_RUN_AS_ROOT", "1"),
        ("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"),
        ("OMPI_MCA_pml", "ob1"),
        ("OMPI_MCA_btl", "self,vader"),
        ("OMPI_MCA_oob_tcp_if_include", "lo"),
        ("PMIX_MCA_ptl_tcp_if_include", "lo"),
        ("OMPI_MCA_mpi_yield_when_idle", "1"),
    ]);
    if let Some(folder) = command.get_current_dir() {
        launcher.current_dir(folder);
    }
    launcher
}
