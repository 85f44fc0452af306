//! Opening, reading and rendering, on one-page documents built here and on the shared fixtures.

mod common;

use common::fixture;
use rootbound_media::{Pdf, PdfError};

/// Fonts: `/F` is Helvetica, `/M` Courier, `/U` takes any UTF-16, and the rest are named for their encoding.
fn document(page_entries: &str, content: &str) -> Pdf {
    let simple = |name| format!("<< /Type /Font /Subtype /Type1 /BaseFont /{name} >>");
    let composite = |encoding, ordering, advance, extra| {
        format!(
            "<< /Type /Font /Subtype /Type0 /BaseFont /Absent /Encoding /{encoding} {extra} /DescendantFonts [\
             << /Type /Font /Subtype /CIDFontType0 /BaseFont /Absent /FontDescriptor << /Flags 4 >> /DW {advance} \
             /CIDSystemInfo << /Registry (Adobe) /Ordering ({ordering}) /Supplement 2 >> >> ] >>"
        )
    };
    let fonts = [
        ("F", simple("Helvetica")),
        ("M", simple("Courier")),
        ("U", composite("Identity-H", "Identity", 500, "/ToUnicode 5 0 R")),
        ("GB", composite("UniGB-UCS2-H", "GB1", 1000, "")),
        ("KS", composite("UniKS-UCS2-H", "Korea1", 1000, "")),
        ("JIS", composite("UniJIS-UCS2-H", "Japan1", 1000, "")),
        ("JISV", composite("UniJIS-UCS2-V", "Japan1", 1000, "")),
    ]
    .map(|(name, font)| format!("/{name} {font}"))
    .join(" ");
    let stream = |data: &str| format!("<< /Length {} >>\nstream\n{data}\nendstream", data.len());
    let objects = [
        "<< /Type /Catalog /Pages 2 0 R >>".to_owned(),
        "<< /Type /Pages /Kids [3 0 R] /Count 1 /MediaBox [0 0 600 800] >>".to_owned(),
        format!(
            "<< /Type /Page /Parent 2 0 R /Contents 4 0 R {page_entries} /Resources << /Font << {fonts} >> >> >>"
        ),
        stream(content),
        stream(
            "begincmap 1 begincodespacerange <0000> <FFFF> endcodespacerange \
             2 beginbfrange <0000> <00FF> <0000> <0500> <05FF> <0500> endbfrange endcmap",
        ),
    ];
    let mut file = "%PDF-1.7\n".to_owned();
    let mut table = "xref\n0 6\n0000000000 65535 f \n".to_owned();
    for (number, object) in (1..).zip(objects) {
        table += &format!("{:010} 00000 n \n", file.len());
        file += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    let end = format!("trailer\n<< /Size 6 /Root 1 0 R >>\nstartxref\n{}\n%%EOF", file.len());
    Pdf::open((file + &table + &end).into_bytes()).unwrap()
}

fn text(content: &str) -> String {
    document("", content).texts(1..=1).collect()
}

fn at(x: u32, y: u32, words: &str) -> String {
    format!("BT /F 10 Tf {x} {y} Td ({words}) Tj ET\n")
}

fn utf16_at(font: &str, x: u32, y: u32, words: &str) -> String {
    let hex: String = words.encode_utf16().map(|unit| format!("{unit:04X}")).collect();
    format!("BT /{font} 10 Tf {x} {y} Td <{hex}> Tj ET\n")
}

fn prose(column: &str, line: u32) -> String {
    format!("line {line} of the {column} column runs on")
}

fn column_text(column: &str) -> String {
    (0..4).map(|line| prose(column, line) + "\n").collect()
}

#[test]
fn pages_are_counted_and_read_by_range() {
    let pdf = Pdf::open(fixture("qwen-25-pages.pdf")).unwrap();
    assert_eq!(pdf.page_count(), 25);
    let texts: Vec<_> = pdf.texts(24..=u32::MAX).collect();
    assert_eq!(texts.len(), 2);
    assert!(texts[0].contains("24") && texts[1].contains("25"), "{texts:?}");
}

#[test]
fn locked_and_damaged_files_say_which_they_are() {
    assert_eq!(Pdf::open(fixture("qwen-locked.pdf")).err(), Some(PdfError::Locked));
    let no_pages = "%PDF-1.4\n1 0 obj << /Type /Catalog /Pages 2 0 R >> endobj\n\
                    2 0 obj << /Type /Pages /Kids [] /Count 0 >> endobj\ntrailer << /Root 1 0 R >>";
    for bytes in ["", "%PDF-1.4\nnonsense", no_pages] {
        assert_eq!(Pdf::open(bytes.into()).err(), Some(PdfError::Damaged), "{bytes}");
    }
}

#[test]
fn a_truncated_file_never_panics() {
    let whole = fixture("qwen-3-pages.pdf");
    for length in 0..whole.len() {
        if let Ok(pdf) = Pdf::open(whole[..length].to_vec()) {
            assert_eq!(pdf.texts(1..=pdf.page_count()).count(), pdf.page_count() as usize);
        }
    }
}

#[test]
fn a_scan_has_no_text() {
    let pdf = Pdf::open(fixture("qwen-scan.pdf")).unwrap();
    assert_eq!(pdf.texts(1..=1).collect::<Vec<_>>(), [""]);
}

#[test]
fn columns_drawn_row_by_row_are_read_one_after_the_other() {
    let title = "A title that is long enough to cross the gutter between them";
    let mut content = at(50, 740, title);
    for line in 0..4 {
        content += &at(50, 700 - 12 * line, &prose("left", line));
        content += &at(220, 700 - 12 * line, &prose("right", line));
    }
    content += &at(50, 40, "Footer");
    assert_eq!(
        text(&content),
        format!("{title}\n\n{}\n{}\nFooter\n", column_text("left"), column_text("right"))
    );
}

#[test]
fn three_columns_drawn_backwards_are_read_from_the_left() {
    let content: String = [(400, "third"), (220, "other"), (40, "first")]
        .into_iter()
        .flat_map(|(x, name)| (0..4).map(move |line| at(x, 700 - 12 * line, &prose(name, line))))
        .collect();
    assert_eq!(text(&content), ["first", "other", "third"].map(column_text).join("\n"));
}

#[test]
fn a_table_is_read_by_rows_however_it_is_drawn() {
    let rows = [
        ["Name", "Size", "What the option is there for"],
        ["alpha", "12", "Sets the first of the values"],
        ["beta", "", "Sets the next of the values"],
        ["gamma", "6", "Sets the last of the values"],
    ];
    let cell = |row: u32, column: u32| {
        at(50 + 150 * column, 700 - 14 * row, rows[row as usize][column as usize])
    };
    let expected: String =
        rows.iter().map(|[name, size, purpose]| format!("{name:25}{size:25}{purpose}\n")).collect();
    assert_eq!(text(&(0..12).map(|i| cell(i / 3, i % 3)).collect::<String>()), expected);
    assert_eq!(text(&(0..12).map(|i| cell(i % 4, i / 4)).collect::<String>()), expected);
}

#[test]
fn gaps_become_spaces_but_kerning_and_tracking_do_not() {
    assert_eq!(
        text("BT /F 10 Tf 50 700 Td [(W) 80 (a) -40 (ve) -250 (form)] TJ ET"),
        "Wave form\n"
    );
    assert_eq!(text("BT /F 10 Tf 3 Tc 50 700 Td (WIDE TITLE) Tj ET"), "WIDE TITLE\n");
}

#[test]
fn code_keeps_its_indentation() {
    let content = "BT /M 10 Tf 12 TL 50 700 Td (if ready:) Tj (    go) ' ET";
    assert_eq!(text(content), "if ready:\n    go\n");
}

#[test]
fn rotated_pages_and_text_are_read_along_their_lines() {
    let lines = at(50, 700, "first line") + &at(50, 688, "second line");
    for degrees in [90, 180, 270] {
        let pdf = document(&format!("/Rotate {degrees}"), &lines);
        assert_eq!(pdf.texts(1..=1).collect::<String>(), "first line\nsecond line\n");
    }
    let margin = "BT /F 10 Tf 0 1 -1 0 30 680 Tm (side note) Tj ET\n".to_owned();
    assert_eq!(text(&(margin + &lines)), "first line\nsecond line\n\nside note\n");
}

#[test]
fn ideographs_get_no_spaces_and_korean_keeps_its_own() {
    let justified = utf16_at("GB", 50, 700, "中文") + &utf16_at("GB", 73, 700, "文本");
    assert_eq!(text(&justified), "中文文本\n");
    let words = utf16_at("KS", 50, 700, "한국어") + &utf16_at("KS", 83, 700, "문서");
    assert_eq!(text(&words), "한국어 문서\n");
}

#[test]
fn vertical_lines_are_read_from_the_right() {
    let vertical =
        utf16_at("JISV", 485, 700, "二行目です") + &utf16_at("JISV", 500, 700, "縦書きの文");
    assert_eq!(text(&vertical), "縦書きの文\n二行目です\n");

    let stack = |x, words: &str| -> String {
        (0..)
            .zip(words.chars())
            .map(|(i, c)| utf16_at("JIS", x, 700 - 10 * i, &c.to_string()))
            .collect()
    };
    assert_eq!(
        text(&(stack(500, "縦書きの文") + &stack(485, "二行目です"))),
        "縦書きの文\n二行目です\n"
    );
}

#[test]
fn ligatures_are_expanded_and_accents_composed() {
    assert_eq!(text(&at(50, 700, r"\256le \257ow")), "file flow\n");
    assert_eq!(text(r"BT /F 10 Tf 50 700 Td [(caf) -111 (\302) 444 (e)] TJ ET"), "café\n");
    assert_eq!(text(r"BT /F 10 Tf 50 700 Td [(na\365) 305 (\310) 28 (ve)] TJ ET"), "naïve\n");
}

#[test]
fn overprinted_text_appears_once() {
    let content = at(50, 700, "bold hall") + "BT /F 10 Tf 50.3 700.1 Td (bold hall) Tj ET";
    assert_eq!(text(&content), "bold hall\n");
}

#[test]
fn invisible_text_is_kept_and_text_off_the_page_is_not() {
    assert_eq!(
        text(&format!("3 Tr {}{}", at(50, 700, "scanned"), at(900, 700, "cut"))),
        "scanned\n"
    );
}

#[test]
fn actual_text_replaces_what_is_drawn() {
    let content = "BT /F 10 Tf 50 700 Td (a ) Tj /Span << /ActualText <FEFF2192> >> BDC (->) Tj EMC ( b) Tj ET";
    assert_eq!(text(content), "a → b\n");
}

#[test]
fn right_to_left_text_comes_in_logical_order() {
    let drawn: String = "שלום 21 עולם".chars().rev().collect();
    assert_eq!(text(&utf16_at("U", 50, 700, &drawn)), "שלום 12 עולם\n");
}

#[test]
fn control_characters_are_dropped() {
    assert_eq!(text(&utf16_at("U", 50, 700, "\u{1b}ab\u{c}c\u{7}")), "ab c\n");
}

#[test]
fn a_page_of_forty_thousand_cells_is_read_whole() {
    let cell = |i| format!("1 0 0 1 {} {} Tm (x) Tj ", 10 + i % 200 * 2, 10 + i / 200);
    let content = format!("BT /F 1 Tf {} ET", (0..40_000).map(cell).collect::<String>());
    let cells: Vec<_> = text(&content).lines().map(|row| row.split_whitespace().count()).collect();
    assert_eq!(cells, [200; 200]);
}

#[test]
fn a_page_renders_on_white_at_1600_pixels() {
    let render = |entries| {
        let jpeg = document(entries, "1 0 0 rg 0 0 300 400 re f").render(1);
        image::load_from_memory_with_format(&jpeg, image::ImageFormat::Jpeg).unwrap().into_rgb8()
    };
    let page = render("");
    assert_eq!(page.dimensions(), (1200, 1600));
    assert_eq!(page[(900, 400)].0, [255; 3]);
    assert!(matches!(page[(300, 1200)].0, [250..=255, 0..5, 0..5]));
    assert_eq!(render("/Rotate 90").dimensions(), (1600, 1200));
    assert_eq!(render("/MediaBox [0 0 14400 2]").dimensions(), (1600, 1));
}
