//! A process that lacks the person's variables finds the same settings and data.

use super::{claude, directory};
use crate::support::Home;

fn set(home: &mut Home, variables: &[(&str, &str)]) {
    let variable = |(name, folder): &(&str, &str)| (name.to_string(), directory(home, folder));
    home.variables = variables.iter().map(variable).collect();
}

#[cfg(unix)]
#[test]
fn exclusions_hold_without_the_variable_that_moved_the_settings() {
    for has_stale_settings in [false, true] {
        let mut home = Home::new();
        if has_stale_settings {
            home.settings("background = false");
        }
        home.write("dotfiles/deja/config.toml", "exclude = ['~/reef']");
        claude(&home, "out", "reef");
        claude(&home, "in", "tides");
        set(
            &mut home,
            &[("XDG_CONFIG_HOME", "dotfiles"), ("DEJA_HOME", "data")],
        );
        assert_eq!(home.sessions(), ["claude-code:in"]);
        set(&mut home, &[]);
        assert_eq!(home.sessions(), ["claude-code:in"]);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn an_install_without_a_pin_learns_the_usual_data_and_not_that_of_a_trial() {
    let mut home = Home::new();
    home.write(".config/deja/installed.json", "{}");
    claude(&home, "secret", "tides");
    set(&mut home, &[("DEJA_HOME", "usual")]);
    home.deja(&["forget", "claude-code:secret", "--yes"]);

    set(&mut home, &[("DEJA_HOME", "trial")]);
    home.deja(&["index"]);
    assert_eq!(home.sessions(), ["claude-code:secret"]);

    set(&mut home, &[]);
    assert!(home.sessions().is_empty());
    assert_eq!(home.json(&["status"])["data"], directory(&home, "usual"));
}

#[test]
fn a_trial_does_not_redirect_data_at_its_default() {
    let mut home = Home::new();
    home.settings("exclude = ['~/reef']");
    home.write(".config/deja/installed.json", "{}");
    claude(&home, "in", "tides");
    home.deja(&["index"]);
    set(&mut home, &[("DEJA_HOME", "trial")]);
    home.deja(&["index"]);
    home.deja(&["index"]);
    set(&mut home, &[]);
    assert_eq!(
        home.json(&["status"])["data"],
        home.data().to_str().unwrap()
    );
}
