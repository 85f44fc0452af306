//! Gives new text the indentation that the file has, where the model's differs.

const TAB_WIDTH: usize = 4;

/// A line of the old text, and how the file indents it.
struct Anchor<'a> {
    index: usize,
    given: &'a str,
    given_width: usize,
    actual: &'a str,
}

/// Re-indents `new`. `pairs` are lines of the old text with those that they matched; `nearby` shows the file's style.
pub(super) fn refit<'a>(
    pairs: impl Iterator<Item = (&'a str, &'a str)>,
    new: &str,
    nearby: &str,
) -> String {
    let mut anchors: Vec<_> = pairs
        .enumerate()
        .filter(|(_, (given, _))| !given.trim().is_empty())
        .map(|(index, (given, actual))| Anchor {
            index,
            given: of(given),
            given_width: width(of(given)),
            actual: of(actual),
        })
        .collect();
    let given = Style::of(anchors.iter().map(|anchor| anchor.given).chain(indents(new)));
    let matched = Style::of(anchors.iter().map(|anchor| anchor.actual));
    let file = Style::of(indents(nearby));
    let uses_tabs = if anchors.iter().any(|anchor| !anchor.actual.is_empty()) {
        matched.tabs
    } else {
        file.tabs
    };
    let given_step = Style::of(anchors.iter().map(|anchor| anchor.given))
        .step
        .or(given.step)
        .unwrap_or(TAB_WIDTH);
    let file_step = match (uses_tabs, given.tabs) {
        (true, _) => TAB_WIDTH,
        (false, true) => matched.step.or(file.step).unwrap_or(TAB_WIDTH),
        (false, false) => matched.step.unwrap_or(given_step),
    };
    anchors.sort_by_key(|anchor| anchor.given_width);
    let refit_line = |(index, line): (usize, &str)| {
        let own = width(of(line));
        let Some(anchor) = nearest(&anchors, own, index).filter(|_| !line.trim().is_empty()) else {
            return String::new();
        };
        let content = &line[of(line).len()..];
        let offset = anchor.given_width.abs_diff(own);
        let shift = offset / given_step * file_step + offset % given_step;
        if own >= anchor.given_width {
            [anchor.actual, &blank(shift, uses_tabs), content].concat()
        } else {
            blank(width(anchor.actual).saturating_sub(shift), uses_tabs) + content
        }
    };
    new.split('\n').enumerate().map(refit_line).collect::<Vec<_>>().join("\n")
}

/// The anchor closest in width and then in position. `anchors` are sorted by the same.
fn nearest<'a>(anchors: &'a [Anchor], width: usize, index: usize) -> Option<&'a Anchor<'a>> {
    let around = |width: usize| {
        let at =
            anchors.partition_point(|anchor| (anchor.given_width, anchor.index) < (width, index));
        &anchors[at.saturating_sub(1)..anchors.len().min(at + 1)]
    };
    around(width).iter().flat_map(|neighbour| around(neighbour.given_width)).min_by_key(|anchor| {
        (anchor.given_width.abs_diff(width), anchor.index.abs_diff(index), anchor.index)
    })
}

/// The indentation of a line.
pub(super) fn of(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

fn indents(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter(|line| !line.trim().is_empty()).map(of)
}

fn width(indent: &str) -> usize {
    indent.bytes().map(|byte| if byte == b'\t' { TAB_WIDTH } else { 1 }).sum()
}

fn blank(width: usize, tabs: bool) -> String {
    if tabs {
        "\t".repeat(width / TAB_WIDTH) + &" ".repeat(width % TAB_WIDTH)
    } else {
        " ".repeat(width)
    }
}

struct Style {
    tabs: bool,
    /// The smallest difference between two levels. One column is alignment, as under a `/*`, and no level.
    step: Option<usize>,
}

impl Style {
    fn of<'a>(indents: impl Iterator<Item = &'a str>) -> Self {
        let indents: Vec<_> = indents.collect();
        let steps = indents.windows(2).map(|pair| width(pair[0]).abs_diff(width(pair[1])));
        Self {
            tabs: indents.iter().any(|indent| indent.starts_with('\t')),
            step: steps.filter(|step| *step > 1).min(),
        }
    }
}
