//! The record may come from a fork's code. So the comment is rendered here, with all its text escaped, and the pull
//! request is found from GitHub's own event.

use crate::github::{GitHub, patiently};
use crate::status::Status;
use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;
use std::path::Path;
use tickbench_exchange::inputs::Inputs;
use tickbench_os::{files, say};
use tickbench_report::render::markdown;

/// GitHub refuses a comment of more characters than this. We count bytes, of which there are never fewer.
const MOST_COMMENT_BYTES: usize = 65_536;
const CUT_NOTE: &str = "\n\nThe rest does not fit in a comment. The job's record has it all.\n";

/// The conclusions of a workflow that did not get to its end.
const NOT_RUN: [&str; 4] = ["cancelled", "skipped", "action_required", "stale"];

fn variable(name: &str) -> Result<String> {
    std::env::var(name)
        .ok()
        .filter(|value| !value.is_empty())
        .with_context(|| format!("{name} is not set. This command is for GitHub Actions"))
}

pub fn comment(record_path: &Path, name: &str) -> Result<Status> {
    let is_plain =
        name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c)) && !name.contains("--");
    ensure!(is_plain && (1..=100).contains(&name.len()), "--name takes letters, digits, - _ and .");
    let event: Value = serde_json::from_slice(&files::read(variable("GITHUB_EVENT_PATH")?.as_ref())?)
        .context("GitHub's event is damaged")?;
    let github = GitHub {
        api_url: variable("GITHUB_API_URL")?.trim_end_matches('/').into(),
        repository: variable("GITHUB_REPOSITORY")?,
        token: variable("GITHUB_TOKEN")?,
    };
    let (run, head) = (&event["workflow_run"], &event["pull_request"]["head"]);
    let (hash, head_repository) = match variable("GITHUB_EVENT_NAME")?.as_str() {
        "pull_request" if head["repo"]["full_name"] != github.repository => {
            return nothing_to_do(
                "A fork's job cannot write. A workflow on workflow_run can comment for it.",
            );
        }
        "pull_request" => (&head["sha"], &head["repo"]["full_name"]),
        "workflow_run" if run["event"] != "pull_request" => {
            return nothing_to_do("That run was not for a pull request.");
        }
        "workflow_run" if NOT_RUN.iter().any(|conclusion| run["conclusion"] == *conclusion) => {
            return nothing_to_do("That run was cancelled or skipped, or awaits approval.");
        }
        "workflow_run" if run["conclusion"] == "success" && !record_path.exists() => {
            bail!("that run succeeded, so it left a record, but {} was not fetched", record_path.display());
        }
        "workflow_run" => (&run["head_sha"], &run["head_repository"]["full_name"]),
        other => bail!("a comment is for the events pull_request and workflow_run, not {other}"),
    };
    let (hash, head_repository) =
        hash.as_str().zip(head_repository.as_str()).context("GitHub's event names no commit")?;
    let mark = format!("<!-- tickbench: {name} -->");
    let heading = format!("{mark}\n### {} at {}\n\n", markdown::escaped(name), markdown::escaped(hash));
    let body = fitted(heading.clone() + &results(record_path));
    // Another job may have written this very commit's results.
    let better = (!record_path.exists()).then_some(heading.as_str());

    let pull_requests = patiently(|| github.pull_requests_at(hash, head_repository))?;
    if pull_requests.is_empty() {
        return nothing_to_do(
            "No open pull request ends at this commit any more, so these results are out of date.",
        );
    }
    for number in pull_requests {
        patiently(|| github.keep_comment(number, &mark, &body, better))?;
        say!("The comment on pull request {number} is up to date.");
    }
    Ok(Status::Success)
}

fn nothing_to_do(cause: &str) -> Result<Status> {
    say!("There is no comment to write. {cause}");
    Ok(Status::Success)
}

/// Without results the comment must still change, or it would show an older commit's.
fn results(record_path: &Path) -> String {
    let rendered = || -> Result<String> {
        let mut inputs = Inputs::default();
        inputs.add_file("the record", &files::read(record_path)?)?;
        Ok(markdown::render(&inputs.into_report()?.0.document))
    };
    match rendered() {
        Ok(text) => text,
        Err(_) if !record_path.exists() => "The benchmarks did not run. The job's log says why.\n".into(),
        Err(cause) => format!("There are no results: {}.\n", markdown::escaped(&cause.to_string())),
    }
}

/// Drops what is folded away, and then whole lines.
fn fitted(mut body: String) -> String {
    if body.len() <= MOST_COMMENT_BYTES {
        return body;
    }
    let room = body.find("\n\n<details>").unwrap_or(body.len()).min(MOST_COMMENT_BYTES - CUT_NOTE.len());
    let line_ends = body.match_indices('\n').map(|(end, _)| end);
    body.truncate(line_ends.take_while(|&end| end <= room).last().unwrap_or(0));
    body + CUT_NOTE
}
