use encoding_rs::{EUC_JP, EUC_KR, GBK, SHIFT_JIS, UTF_16BE, UTF_16LE, WINDOWS_1251, WINDOWS_1252};

use super::*;

fn detect(bytes: &[u8], locale: &str) -> Detected {
    let hints = Hints { locale: Locale::named(locale), configured: None };
    Detected::of(bytes, &bytes[sample_start(bytes)..], &hints)
}

#[test]
fn locales_and_code_pages_name_encodings() {
    for (name, charset) in [
        ("zh_CN.GBK", Some(Charset::Other(GBK))),
        ("936", Some(Charset::Other(GBK))),
        ("ja_JP.eucJP", Some(Charset::Other(EUC_JP))),
        ("ru_RU.CP1251", Some(Charset::Other(WINDOWS_1251))),
        ("de_DE.ISO-8859-1@euro", Some(Charset::Latin1)),
        ("1252", Some(Charset::Other(WINDOWS_1252))),
        ("en_US.UTF-8", None),
        ("65001", None),
        ("C", None),
    ] {
        assert_eq!(Locale::named(name).charset, charset, "{name}");
    }
}

#[test]
fn a_file_declares_its_encoding_only_in_the_usual_places() {
    for (head, encoding) in [
        ("# -*- coding: cp1251 -*-\n", Some(WINDOWS_1251)),
        ("#!/usr/bin/python\n# vim: set fileencoding=euc_kr :\n", Some(EUC_KR)),
        (";; -*- coding: shift_jis-dos -*-\n", Some(SHIFT_JIS)),
        ("<?xml version='1.0' encoding='GB2312'?>", Some(GBK)),
        ("<!DOCTYPE html>\n<html>\n<head>\n<META CHARSET=gbk>", Some(GBK)),
        (
            "<html><meta http-equiv=Content-Type content=\"text/html; charset=EUC-JP\">",
            Some(EUC_JP),
        ),
        ("@charset \"windows-1251\";", Some(WINDOWS_1251)),
        ("# coding=gbk\n", Some(GBK)),
        ("// Transcoding: GBK to UTF-8\n", None),
        ("# Input encoding: gbk\n", None),
        ("encoding: gbk\n", None),
        ("import a\nimport b\n# coding: gbk\n", None),
        ("print('<meta charset=gbk>')\n", None),
        ("<?xml version='1.0' encoding='UTF-16'?>", None),
        ("# coding: ascii\n", None),
    ] {
        assert_eq!(Charset::declared_in(head.as_bytes()), encoding.map(Charset::Other), "{head}");
    }
}

#[test]
fn every_short_text_is_read_as_it_declares() {
    for (encoding, letters) in [
        (GBK, "数量状态系统模式"),
        (SHIFT_JIS, "数量の最小値です"),
        (EUC_KR, "수량의최소값임"),
        (WINDOWS_1251, "Количество"),
    ] {
        let letters: Vec<_> = letters.chars().collect();
        for word in (1..=4).flat_map(|len| letters.windows(len)).map(String::from_iter) {
            let text = format!("# coding: {}\nn = 1  # {word}\n", encoding.name());
            let bytes = encoding.encode(&text).0;
            assert_eq!(
                detect(&bytes, "C"),
                Detected { charset: Charset::Other(encoding), basis: Basis::Declared }
            );
        }
    }
}

#[test]
fn a_declaration_that_the_bytes_contradict_is_passed_over() {
    assert_eq!(detect("# coding: gbk\n中文".as_bytes(), "C"), Detected::UTF_8);
    assert_eq!(detect("# coding: latin-1\né".as_bytes(), "C"), Detected::UTF_8);
    let bytes = GBK
        .encode("# coding: utf-8\n# 这是一个用来测试文件编码的中文句子，我们希望内容保持不变。\n")
        .0;
    assert_eq!(detect(&bytes, "C"), Detected { charset: Charset::Other(GBK), basis: Basis::Guess });
}

#[test]
fn the_locale_decides_only_a_short_text() {
    let short = GBK.encode("数量").0;
    assert_eq!(detect(&short, "C").basis, Basis::WeakGuess);
    assert_eq!(
        detect(&short, "zh_CN.GBK"),
        Detected { charset: Charset::Other(GBK), basis: Basis::Guess }
    );
    assert_eq!(detect(&short, "zh_CN.UTF-8").charset, Charset::Other(GBK));
    let russian =
        WINDOWS_1251.encode("Это обычный русский текст, которого хватает для выбора кодировки.").0;
    assert_eq!(detect(&russian, "1252").charset, Charset::Other(WINDOWS_1251));
}

#[test]
fn unmarked_utf16_is_recognised_in_any_script() {
    for text in [
        "name = café\r\n",
        "OK=1",
        "// 这是一个资源文件\r\n库存\r\n",
        "库存管理\n",
        "Привет, мир",
        "a \u{E0B0} prompt\n",
        &("库存".repeat(2000) + "\n"),
        "Это текст.\nИ ещё 🙂\n",
    ] {
        for charset in [UTF_16LE, UTF_16BE].map(Charset::Other) {
            assert_eq!(Bom::of(&charset.encode(text).unwrap()).charset, Some(charset), "{text}");
        }
    }
}

#[test]
fn a_character_that_reads_back_as_another_is_refused() {
    assert_eq!(Charset::Other(SHIFT_JIS).encode("a¥b"), Err('¥'));
    assert_eq!(Charset::Latin1.encode("é€"), Err('€'));
}
