fn main() -> std::process::ExitCode {
    spinlabel::run_node()
}
