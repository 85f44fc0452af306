//! `read_many_files`.

use rootbound_core::tools::{ManyFiles, ReadManyRequest};
use rootbound_text::glob::Glob;
use rootbound_text::names::on_one_line;
use rootbound_wit::session::{Effect, Part};
use rootbound_wit::tools::{GlobRequest, Visibility};
use schemars::JsonSchema;
use serde::Deserialize;

use super::filtering::{Filtering, GENERATED, NOISE, names};
use super::read::{self, LAYOUTS};
use crate::call::Failure;
use crate::dialect::about::About;
use crate::dialect::layout::notes::{self, Advice};
use crate::dialect::layout::readings;
use crate::dialect::phrases;
use crate::dialect::tool::{Context, Output, Tool};

/// For the names of the files that do not fit.
const UNREAD_CHARACTERS: usize = 1000;

/// Reads every file that matches some globs, in the order of paths, each under a line with its path.
/// Images, audio and PDF come only if a pattern holds their name or extension.
#[derive(Deserialize, JsonSchema)]
pub struct ReadManyFiles {
    /// Globs or paths, relative to the root, such as src/**/*.ts.
    include: Vec<String>,
    /// Globs for files to leave out.
    exclude: Option<Vec<String>>,
    /// Whether to leave out build output and editor folders. Default: true.
    #[serde(rename = "useDefaultExcludes")]
    use_default_excludes: Option<bool>,
    /// Which ignore files apply.
    file_filtering_options: Option<Filtering>,
    /// Gemini CLI takes it, and lets the globs decide.
    #[schemars(extend("undeclared" = true))]
    #[serde(rename = "recursive")]
    _recursive: Option<bool>,
}

impl Tool for ReadManyFiles {
    const ABOUT: About = About {
        name: "read_many_files",
        display_name: "ReadManyFiles",
        class_names: &["ReadManyFilesTool"],
        effect: Effect::Searches,
        spellings: &[("patterns", "include"), ("path", "include")],
    };

    async fn run(&self, context: &Context) -> Result<Output, Failure> {
        let request = ReadManyRequest {
            files: self.selection(context),
            each: read::request(context, ""),
            max_characters: context.settings.max_characters() as usize,
        };
        let many = context.call.read_many(&request).await?;
        let end = end(context, &many);
        let mut output =
            Output { display: format!("Read {} file(s)", many.read.len()), ..Output::default() };
        for (path, outcome) in many.read {
            let mut one = match outcome {
                Ok(read) => readings::show(context, &LAYOUTS, &request.each, read),
                Err(error) => Output::text(format!(
                    "[{}]",
                    context.wording().explain(error.cause.at(&path).into(), 0)
                )),
            };
            if let Some(Part::Text(text)) = one.parts.first_mut() {
                *text = format!("--- {} ---\n\n{text}\n\n", context.absolute(&path));
            }
            output.parts.append(&mut one.parts);
            output.shown.append(&mut one.shown);
        }
        output.parts.extend(end.parts);
        Ok(output)
    }
}

impl ReadManyFiles {
    fn selection(&self, context: &Context) -> GlobRequest {
        let mut exclude = self.exclude.clone().unwrap_or_default();
        let uses_defaults = self.use_default_excludes != Some(false);
        if uses_defaults {
            let memory_files =
                context.settings.list("/context/fileName").unwrap_or(vec!["GEMINI.md"]);
            let left_out = memory_files.into_iter().chain([".DS_Store"]);
            exclude.extend(left_out.map(|name| format!("**/{}", Glob::escape(name))));
        }
        let with_contents =
            |pattern: &String| pattern.clone() + if pattern.ends_with('/') { "**" } else { "" };
        GlobRequest {
            exclude: Some(exclude),
            skip_names: uses_defaults.then(|| names(&[NOISE])),
            skip_names_outside_git: uses_defaults.then(|| names(&[GENERATED])),
            show: Some(Visibility {
                agent_ignored: false,
                ..self.file_filtering_options.unwrap_or_default().visibility(context)
            }),
            ..GlobRequest::new(self.include.iter().map(with_contents))
        }
    }
}

/// The last line, and the notes on what was not read.
fn end(context: &Context, many: &ManyFiles) -> Output {
    let has_files = !many.read.is_empty();
    let mut text = if has_files {
        "\n--- End of content ---"
    } else {
        "No files that can be shown match include."
    }
    .to_owned();
    let few = |paths: &[String], most| {
        phrases::first_few(paths.iter().map(|path| phrases::short(path)), paths.len() as u64, most)
    };
    if !many.unread.is_empty() {
        text += &unread_note(context, many);
    }
    if !many.missed.is_empty() {
        let paths = few(&many.missed, 10);
        text += &notes::note(&format!(
            "Not read: {paths}. read_file reads such a path or says why not. For a folder's files, end it with /**."
        ));
    }
    let advice = Advice {
        name_it: "Get one file with read_file",
        lift: Some("file_filtering_options.respect_git_ignore to false"),
    };
    text += &notes::passed_over(&many.found.passed_over, has_files, advice);
    if !many.unnamed.is_empty() {
        text += &notes::note(&format!(
            "Binary, media or .env files, read only if include names them: {}",
            few(&many.unnamed, 4)
        ));
    }
    notes::with_gaps(text, &many.found.skipped, many.found.timed_out)
}

fn unread_note(context: &Context, ManyFiles { found, unread, .. }: &ManyFiles) -> String {
    let mut named = Vec::new();
    let mut characters = 0;
    for path in unread {
        characters += path.len() + 2;
        if characters >= UNREAD_CHARACTERS && !named.is_empty() {
            break;
        }
        named.push(on_one_line(path).into_owned());
    }
    let rest = notes::rest(
        context,
        &found.location,
        unread[named.len()..].iter().map(String::as_str),
        &[],
    );
    let names = phrases::first_few(named.into_iter(), unread.len() as u64, usize::MAX);
    notes::note(&format!(
        "Truncated at the limit for one reply. To go on, put these in include: {names}.{rest}"
    ))
}
