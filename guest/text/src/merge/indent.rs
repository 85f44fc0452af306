//! Indents new lines as the model placed them among their neighbours, in the file's own steps.
//!
//! A model may shift all its lines, use another step, or drop the indentation of its first line. Each
//! mix of these slips is a reading of what it typed. The reading that needs the fewest slips wins, and
//! if two such readings place a line differently, the placement is not certain.

use std::collections::BTreeMap;

use super::pieces::Line;

const TAB: usize = 8;

// What it costs a reading to assume each of these.
const ALIGNED_LINE: u32 = 1;
const SLIP: u32 = 2;
const MISPLACED_LINE: u32 = 5;

/// How the model and the file indent a line of the old text.
#[derive(Clone, Copy)]
pub struct Anchor<'a> {
    pub typed: &'a str,
    pub stored: &'a str,
}

/// A line of the new text that is not blank.
pub struct Row<'a> {
    pub line: Line<'a>,
    /// The file's indentation, if the line is there and the model did not move it in or out.
    pub kept: Option<&'a str>,
    pub follows_blank: bool,
}

/// How a file indents.
#[derive(Clone, Copy)]
pub struct Style {
    tabs: bool,
    /// In columns.
    step: usize,
    /// Whether some lines start with a tab, even if most do not.
    has_tabs: bool,
}

#[derive(Clone, Copy)]
struct Reading {
    /// The columns that the model types for one step.
    step: usize,
    /// Whether the first line lost some of its indentation, and so says nothing of the others.
    first_is_cut: bool,
}

/// The indentation of each row. `starts_at_anchor` says whether the old text starts on the first anchor's line.
pub fn place(
    anchors: &[Anchor],
    rows: &[Row],
    style: Option<Style>,
    starts_at_anchor: bool,
) -> Option<Vec<String>> {
    if rows.iter().all(|row| row.kept.is_some()) {
        return rows.iter().map(|row| row.kept.map(str::to_owned)).collect();
    }
    let mut typed =
        anchors.iter().map(|anchor| anchor.typed).chain(rows.iter().map(|row| row.line.indent));
    let types_tabs = typed.any(|indent| indent.contains('\t'));
    let own =
        Style { tabs: types_tabs, step: if types_tabs { TAB } else { 4 }, has_tabs: types_tabs };
    // A Makefile has both, and needs the tab that the model typed.
    let is_at_margin = anchors.iter().all(|anchor| anchor.stored.is_empty());
    let style =
        style.filter(|style| !(is_at_margin && types_tabs && style.has_tabs)).unwrap_or(own);
    let steps = if types_tabs { vec![TAB] } else { vec![style.step, 2, 3, 4] };
    let first = anchors.first()?;
    let may_be_cut = starts_at_anchor && first.stored.ends_with(first.typed);
    let mut whole = anchors.iter().skip(usize::from(may_be_cut && first.typed != first.stored));
    // A model that copied the file's indentation right means its own as it typed it.
    if whole.clone().all(|anchor| anchor.typed == anchor.stored)
        && whole.any(|anchor| !anchor.typed.is_empty())
    {
        let mut indents: Vec<_> =
            rows.iter().map(|row| row.kept.unwrap_or(row.line.indent).to_owned()).collect();
        if rows[0].kept.is_none() && rows[0].line.indent == first.typed && !rows[0].follows_blank {
            indents[0] = first.stored.to_owned();
        }
        return Some(indents);
    }
    let mut outcomes = Vec::new();
    for step in steps {
        outcomes.extend(Reading { step, first_is_cut: false }.place(anchors, rows, style));
        if may_be_cut {
            outcomes.extend(Reading { step, first_is_cut: true }.place(anchors, rows, style));
        }
    }
    let least = outcomes.iter().map(|(cost, _)| *cost).min()?;
    let mut best =
        outcomes.into_iter().filter(|(cost, _)| *cost == least).map(|(_, indents)| indents);
    let indents = best.next()?;
    best.all(|other| other == indents).then_some(indents)
}

impl Style {
    /// `None` if nothing in `nearby` is indented.
    pub fn of(nearby: &str, anchors: &[Anchor]) -> Option<Self> {
        let lines = nearby.lines().map(Line::of).filter(|line| !line.is_blank());
        // The stars of a block comment are aligned, not indented.
        let lines = lines.filter(|line| !line.body.starts_with('*'));
        let indents: Vec<_> = lines.map(|line| line.indent).collect();
        // The matched lines decide between tabs and spaces if they can, since a file may have both.
        let prefers_tabs = |indents: &[&str]| {
            let count = |start| indents.iter().filter(|indent| indent.starts_with(start)).count();
            Some((count("\t"), count("  ")))
                .filter(|counts| *counts != (0, 0))
                .map(|(tabs, spaces)| tabs >= spaces)
        };
        let matched: Vec<_> = anchors.iter().map(|anchor| anchor.stored).collect();
        let has_tabs = indents.iter().any(|indent| indent.starts_with('\t'));
        if prefers_tabs(&matched).or_else(|| prefers_tabs(&indents))? {
            return Some(Self { tabs: true, step: TAB, has_tabs });
        }
        // One column is alignment, as under `/*`, and no step.
        let mut counts = [0; TAB + 1];
        for pair in indents.windows(2).filter(|pair| !pair[1].contains('\t')) {
            if let step @ 2..=TAB = width(pair[1]).saturating_sub(width(pair[0])) {
                counts[step] += 1;
            }
        }
        let usual =
            (2..=TAB).rev().filter(|step| counts[*step] > 0).max_by_key(|step| counts[*step]);
        let shallowest =
            indents.iter().map(|indent| width(indent)).filter(|width| *width > 1).min();
        Some(Self {
            tabs: false,
            has_tabs,
            step: usual.or(shallowest.filter(|width| *width < 4)).unwrap_or(4),
        })
    }

    fn blank(self, width: usize) -> String {
        let tabs = if self.tabs { width / TAB } else { 0 };
        "\t".repeat(tabs) + &" ".repeat(width - tabs * TAB)
    }
}

/// The file's indentation for each width that the model typed; `None` where it has several.
type Levels = BTreeMap<usize, Option<String>>;

impl Reading {
    /// What this reading costs, and where it puts the rows. `None` if it cannot place them all.
    fn place(self, anchors: &[Anchor], rows: &[Row], style: Style) -> Option<(u32, Vec<String>)> {
        let first = anchors[0];
        let anchors = match &anchors[usize::from(self.first_is_cut)..] {
            [] => &[Anchor { typed: "", stored: "" }],
            anchors => anchors,
        };
        let mut cost = self.cost(anchors, style);
        let mut levels = self.levels(anchors, style);
        // A cut first row stays where the old text's first line is, and has no typed level.
        let is_cut =
            self.first_is_cut && rows[0].line.indent == first.typed && !rows[0].follows_blank;
        let typed_rows = &rows[usize::from(is_cut)..];
        let mut placed: Vec<String> = Vec::new();
        for (at, row) in typed_rows.iter().enumerate() {
            if let Some(kept) = row.kept {
                placed.push(kept.to_owned());
                continue;
            }
            let typed = width(row.line.indent);
            let above = placed.last().map(|indent| (&typed_rows[at - 1], indent.as_str()));
            let below = typed_rows.get(at + 1);
            let is_level = |row: &Row| width(row.line.indent) == typed;
            let level_above = above.filter(|(row, _)| is_level(row)).map(|(_, indent)| indent);
            let level_below = below.filter(|row| is_level(row)).and_then(|row| row.kept);
            let (more, indent) = match (levels.get(&typed), level_above.or(level_below), above) {
                (Some(None), ..) => (0, between_equals(above?, below?, typed)?),
                (_, Some(neighbour), _) => (0, neighbour.to_owned()),
                (Some(Some(level)), ..) => (0, level.clone()),
                (None, _, Some(above)) if typed > width(above.0.line.indent) => {
                    self.go_in(above, typed, style)
                }
                (None, ..) => self.count_steps(&levels, typed, style)?,
            };
            cost += more;
            if more == 0 {
                levels.entry(typed).or_insert(Some(indent.clone()));
            }
            placed.push(indent);
        }
        if !keeps_order(typed_rows, &placed) {
            return None;
        }
        if is_cut {
            placed.insert(0, rows[0].kept.unwrap_or(first.stored).to_owned());
        }
        Some((cost + second_row_cost(rows, &placed), placed))
    }

    /// The levels of the old text. A continuation line that is aligned with something is on none.
    fn levels(self, anchors: &[Anchor], style: Style) -> Levels {
        let mut levels = Levels::new();
        let mut above = anchors[0];
        for anchor in anchors {
            let typed = width(anchor.typed).saturating_sub(width(above.typed));
            let stored = width(anchor.stored).saturating_sub(width(above.stored));
            if typed > 0 && typed == stored && self.step != style.step {
                continue;
            }
            above = *anchor;
            let level = levels.entry(width(anchor.typed)).or_insert(Some(anchor.stored.to_owned()));
            level.take_if(|level| width(level) != width(anchor.stored));
        }
        levels
    }

    /// The slips that it takes to explain the old text.
    fn cost(self, anchors: &[Anchor], style: Style) -> u32 {
        let columns = |anchor: &Anchor| (width(anchor.typed) as i64, width(anchor.stored) as i64);
        let is_to_scale =
            |typed: i64, stored: i64| typed * style.step as i64 == stored * self.step as i64;
        let (typed, stored) = anchors.iter().map(columns).min().unwrap_or_default();
        let slips =
            [self.first_is_cut, self.step != style.step || style.tabs, !is_to_scale(typed, stored)];
        let mut cost = SLIP * slips.into_iter().map(u32::from).sum::<u32>();
        // A shift by a part of a step is stranger than one by whole steps.
        if (stored - typed) % style.step as i64 != 0 && self.step == style.step {
            cost += ALIGNED_LINE;
        }
        for pair in anchors.windows(2) {
            let (above, below) = (columns(&pair[0]), columns(&pair[1]));
            let (typed, stored) = (below.0 - above.0, below.1 - above.1);
            if !is_to_scale(typed, stored) {
                cost += if typed == stored { ALIGNED_LINE } else { MISPLACED_LINE };
            }
        }
        cost
    }

    /// A line that is deeper than the one above goes in by one step, or else is aligned with something.
    fn go_in(self, (above, indent): (&Row, &str), typed: usize, style: Style) -> (u32, String) {
        let columns = typed - width(above.line.indent);
        let marker = if above.line.body.starts_with("- ") { "- ".len() } else { 0 };
        if columns == marker {
            (0, indent.to_owned() + &" ".repeat(marker))
        } else if columns == self.step || columns == marker + self.step {
            (0, style.blank(width(indent) + columns - self.step + style.step))
        } else if opens_block(above.line.body) {
            (MISPLACED_LINE, style.blank(width(indent) + columns))
        } else if self.step == TAB && columns >= TAB {
            (ALIGNED_LINE, style.blank(width(indent) + columns / TAB * style.step + columns % TAB))
        } else {
            (ALIGNED_LINE, indent.to_owned() + &" ".repeat(columns))
        }
    }

    /// Places a line from the nearest level that is a whole number of steps away.
    fn count_steps(self, levels: &Levels, typed: usize, style: Style) -> Option<(u32, String)> {
        let known =
            levels.iter().filter_map(|(level, indent)| Some((*level, width(indent.as_ref()?))));
        let (level, stored) = known.min_by_key(|(level, _)| {
            (level.abs_diff(typed) % self.step != 0, level.abs_diff(typed))
        })?;
        let (cost, columns) = match level.abs_diff(typed) {
            columns if columns % self.step == 0 => (0, columns / self.step * style.step),
            columns if self.step == style.step => (MISPLACED_LINE, columns),
            _ => return None,
        };
        let width = if typed > level { stored + columns } else { stored.checked_sub(columns)? };
        Some((cost, style.blank(width)))
    }
}

/// Where the model typed several of the file's levels alike, only neighbours that agree can place a line.
fn between_equals((above, indent): (&Row, &str), below: &Row, typed: usize) -> Option<String> {
    let is_level = width(above.line.indent) == typed && width(below.line.indent) == typed;
    (is_level && below.kept.is_none_or(|kept| kept == indent)).then(|| indent.to_owned())
}

/// Whether each placed row is deeper than, level with or outside its neighbours, as it was typed.
fn keeps_order(rows: &[Row], placed: &[String]) -> bool {
    rows.windows(2).zip(placed.windows(2)).all(|(rows, placed)| {
        let typed = width(rows[0].line.indent).cmp(&width(rows[1].line.indent));
        rows.iter().all(|row| row.kept.is_some())
            || typed == width(&placed[0]).cmp(&width(&placed[1]))
    })
}

/// Readings differ most in how the second row lies to the first, and the first row's text tells which is likely.
fn second_row_cost(rows: &[Row], placed: &[String]) -> u32 {
    let ([first, second, ..], [first_indent, second_indent, ..]) = (rows, placed) else { return 0 };
    let (above, below) = (width(first_indent), width(second_indent));
    let is_likely = match opens_block(first.line.body) {
        true => below > above,
        false => below == above || (second.follows_blank && below < above),
    };
    if is_likely { 0 } else { SLIP }
}

fn opens_block(body: &str) -> bool {
    let last_word = body.rsplit([' ', ';']).next().unwrap_or_default();
    let first_word = body.split([' ', '(']).next().unwrap_or_default();
    body.ends_with([':', '{', '(', '['])
        || matches!(last_word, "do" | "then" | "else" | "begin" | "=" | "=>" | "->")
        || (matches!(first_word, "if" | "for" | "while" | "def" | "class")
            && !body.ends_with([';', '}']))
}

fn width(indent: &str) -> usize {
    indent.chars().fold(0, |width, c| if c == '\t' { width + TAB - width % TAB } else { width + 1 })
}
