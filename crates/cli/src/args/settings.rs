//! The flags that come from the table of settings, and JMH's spellings of them.

use clap::{Arg, ArgAction, ArgMatches, Args, FromArgMatches};
use std::ffi::OsString;
use tickbench_abi::settings::{PARAM_PREFIX, Settings};
use tickbench_model::plan::{Input, Setting, offered_settings};

const OTHER_JMH_FLAGS: [(&str, &str); 3] =
    [("prof", "profiler"), ("rf", "result-format"), ("rff", "result-file")];

fn param(text: &str) -> Result<(String, String), &'static str> {
    let split = text.split_once('=').filter(|(_, values)| !values.trim().is_empty());
    split.map(|(name, values)| (name.trim().to_owned(), values.to_owned())).ok_or("it takes NAME=VALUE,VALUE")
}

fn flag_for(setting: &Setting) -> Arg {
    let flag = Arg::new(setting.name).long(setting.name).action(ArgAction::Set);
    let flag = match setting.jmh_flag {
        Some(letter) if letter.len() == 1 => flag.short(letter.chars().next()).help(setting.help()),
        Some(word) => flag.help(format!("{} [JMH: -{word}]", setting.help())),
        None => flag.help(setting.help()),
    };
    match setting.input {
        Input::Pattern => flag.value_name("REGEX").action(ArgAction::Append),
        Input::Text(value) => flag.value_name(value),
        Input::Choice(choices) => flag.value_name(choices.join("|")),
        Input::Switch(false) => {
            flag.num_args(0..=1).require_equals(true).default_missing_value("true").value_name("false")
        }
        Input::Switch(true) => flag
            .long(format!("no-{}", setting.name))
            .num_args(0)
            .default_missing_value("false")
            .help(format!("Do not: {}", setting.help().to_lowercase())),
    }
}

/// A flag for each setting. The plan checks the values, so the page and the command refuse alike.
pub struct SettingArgs(pub Settings);

impl Args for SettingArgs {
    fn augment_args(command: clap::Command) -> clap::Command {
        let params = Arg::new("param")
            .long("param")
            .short('p')
            .value_name("NAME=V,V")
            .value_parser(param)
            .action(ArgAction::Append);
        let profiler = Arg::new("profiler")
            .long("profiler")
            .value_parser(["gc", "alloc"])
            .help("The same as --profile [JMH: -prof]");
        command
            .next_help_heading("Settings, which override what the code declares")
            .args(offered_settings().map(flag_for))
            .arg(params.help("Replace a param's values"))
            .arg(profiler)
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for SettingArgs {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut settings = Settings::default();
        for setting in offered_settings() {
            let values: Vec<String> = matches.get_many(setting.name).into_iter().flatten().cloned().collect();
            settings.set(setting.name, values.join("|"));
        }
        for (name, values) in matches.get_many::<(String, String)>("param").into_iter().flatten() {
            settings.set(&format!("{PARAM_PREFIX}{name}"), values);
        }
        if matches.contains_id("profiler") {
            settings.set("profile", true);
        }
        if settings.get("threads") == Some("max") {
            settings.set("threads", crate::targets::native::cores());
        }
        Ok(SettingArgs(settings))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|parsed| *self = parsed)
    }
}

/// JMH spells long flags with one dash, which clap would read as several short ones.
pub fn from_jmh(word: OsString) -> OsString {
    let Some(flag) = word.to_str().and_then(|word| word.strip_prefix('-')) else { return word };
    let (flag, value) = flag.split_at(flag.find('=').unwrap_or(flag.len()));
    let of_settings = offered_settings().filter_map(|setting| Some((setting.jmh_flag?, setting.name)));
    let mut known = of_settings.chain(OTHER_JMH_FLAGS);
    known
        .find(|(jmh, _)| jmh.len() > 1 && *jmh == flag)
        .map_or(word.clone(), |(_, long)| format!("--{long}{value}").into())
}
