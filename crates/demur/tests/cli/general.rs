use crate::support::Sandbox;

#[test]
fn wrong_usage_exits_with_2() {
    let (_, message) = Sandbox::new().expect(2, "completions bash --threads 0");
    assert!(message.contains("--threads"), "{message}");
}

#[test]
fn every_help_shows_an_example() {
    let sandbox = Sandbox::new();
    let help = sandbox.ok("--help");
    let listing = help.split("Commands:\n").nth(1).unwrap().split("\n\n").next().unwrap();
    let commands = listing
        .lines()
        .filter(|line| !line.starts_with("   "))
        .filter_map(|line| line.split_whitespace().next());
    for command in commands.filter(|&command| command != "help") {
        assert!(sandbox.ok(&format!("{command} --help")).contains("Example"), "{command}");
    }
    assert!(sandbox.ok("completions bash").contains("--threads"));
}
