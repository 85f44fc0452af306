//! Checking, turning and scaling, on images built here and on the shared fixtures.

mod common;

use std::io::Cursor;

use common::fixture;
use image::codecs::jpeg::JpegEncoder;
use image::metadata::Orientation;
use image::{DynamicImage, ImageEncoder, Rgb, RgbImage};
use png::ColorType;
use rootbound_media::{ImageError, ImageRules, Picture, Scaled, prepare_image};

fn prepare(bytes: Vec<u8>) -> Result<Picture, ImageError> {
    prepare_image(bytes, ImageRules::default())
}

fn png_of((width, height): (u32, u32), color: ColorType, pixel: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width, height);
    encoder.set_color(color);
    let samples = pixel.repeat((width * height) as usize);
    encoder.write_header().unwrap().write_image_data(&samples).unwrap();
    bytes
}

fn gradient() -> RgbImage {
    RgbImage::from_fn(48, 32, |x, y| Rgb([5 * x as u8, 8 * y as u8, 0]))
}

fn jpeg_with_orientation(code: u8) -> Vec<u8> {
    let exif = [b"MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0".as_slice(), &[code], &[0; 6]];
    let mut bytes = Vec::new();
    let mut encoder = JpegEncoder::new_with_quality(&mut bytes, 95);
    encoder.set_exif_metadata(exif.concat()).unwrap();
    encoder.encode_image(&gradient()).unwrap();
    bytes
}

fn webp() -> Vec<u8> {
    let mut bytes = Vec::new();
    image_webp::WebPEncoder::new(&mut bytes)
        .encode(&gradient(), 48, 32, image_webp::ColorType::Rgb8)
        .unwrap();
    bytes
}

/// Two red frames in the top left corner of the screen.
fn animated_gif(width: u16, height: u16) -> Vec<u8> {
    let mut encoder = gif::Encoder::new(Vec::new(), width, height, &[255, 0, 0, 0, 0, 0]).unwrap();
    for _ in 0..2 {
        encoder.write_frame(&gif::Frame::from_indexed_pixels(20, 20, [0; 400], None)).unwrap();
    }
    encoder.into_inner().unwrap()
}

fn rgba_of(png: &[u8]) -> Vec<[u8; 4]> {
    let mut reader = png::Decoder::new(Cursor::new(png)).read_info().unwrap();
    let mut samples = vec![0; reader.output_buffer_size().unwrap()];
    reader.next_frame(&mut samples).unwrap();
    samples.as_chunks().0.to_vec()
}

fn small_images() -> [(&'static str, Vec<u8>); 7] {
    [
        ("image/png", fixture("gemini-dot.png")),
        ("image/png", fixture("qwen-white-on-clear.png")),
        ("image/jpeg", fixture("qwen-small.jpg")),
        ("image/jpeg", jpeg_with_orientation(1)),
        ("image/gif", fixture("qwen-small.gif")),
        ("image/gif", animated_gif(20, 20)),
        ("image/webp", webp()),
    ]
}

#[test]
fn a_small_image_is_returned_byte_for_byte() {
    for (mime_type, bytes) in small_images() {
        let picture = prepare(bytes.clone()).unwrap();
        assert_eq!((picture.mime_type, picture.bytes, picture.scaled), (mime_type, bytes, None));
    }
}

#[test]
fn an_image_cut_short_anywhere_is_damaged() {
    for (mime_type, bytes) in small_images() {
        // The last two bytes of a JPEG only mark its end.
        let whole = bytes.len() - if mime_type == "image/jpeg" { 2 } else { 0 };
        for length in 12..whole {
            let result = prepare(bytes[..length].to_vec()).map(|picture| picture.mime_type);
            assert!(
                matches!(result, Err(ImageError::Damaged(_))),
                "{length} of {whole} bytes of {mime_type}: {result:?}"
            );
        }
    }
}

#[test]
fn a_changed_byte_never_panics() {
    for (_, bytes) in small_images() {
        for position in 0..bytes.len() {
            let mut changed = bytes.clone();
            changed[position] ^= 0x05;
            let _ = prepare(changed);
        }
    }
}

#[test]
fn other_bytes_are_unsupported() {
    for bytes in
        [Vec::new(), b"plain text".to_vec(), fixture("qwen-small.bmp"), fixture("qwen-tone.wav")]
    {
        assert_eq!(prepare(bytes), Err(ImageError::Unsupported));
    }
}

#[test]
fn a_huge_image_is_refused_by_its_header() {
    assert_eq!(
        prepare(animated_gif(50_000, 50_000)),
        Err(ImageError::TooManyPixels { pixels: 2_500_000_000 })
    );
}

#[test]
fn a_large_image_is_scaled_to_the_side_and_patch_limits() {
    for (from, to) in
        [((4000, 1000), (1568, 392)), ((1500, 1500), (1092, 1092)), ((1, 9000), (1, 1568))]
    {
        let picture = prepare(png_of(from, ColorType::Grayscale, &[90])).unwrap();
        assert_eq!((picture.mime_type, picture.scaled), ("image/jpeg", Some(Scaled { from, to })));
        let pixels = image::load_from_memory(&picture.bytes).unwrap().into_rgb8();
        assert_eq!(pixels.dimensions(), to);
        assert!(pixels[(0, 100)].0.iter().all(|sample| sample.abs_diff(90) <= 2));
    }
}

#[test]
fn transparency_survives_scaling_and_unused_alpha_does_not() {
    let picture = prepare(png_of((2000, 10), ColorType::GrayscaleAlpha, &[255, 128])).unwrap();
    assert_eq!(picture.mime_type, "image/png");
    assert_eq!(rgba_of(&picture.bytes)[100], [255, 255, 255, 128]);

    let opaque = prepare(png_of((2000, 10), ColorType::Rgba, &[1, 2, 3, 255])).unwrap();
    assert_eq!(opaque.mime_type, "image/jpeg");
}

#[test]
fn a_large_gif_becomes_its_first_frame() {
    let picture = prepare(animated_gif(3136, 20)).unwrap();
    assert_eq!(picture.scaled, Some(Scaled { from: (3136, 20), to: (1568, 10) }));
    let pixels = rgba_of(&picture.bytes);
    assert!(matches!(pixels[2], [254 | 255, 0, 0, 255]), "{:?}", pixels[2]);
    assert_eq!(pixels[100], [0; 4]);
}

#[test]
fn a_heavy_file_is_encoded_again_at_its_own_size() {
    let mut bytes = jpeg_with_orientation(1);
    bytes.resize(4_000_000, 0);
    let picture = prepare(bytes).unwrap();
    assert_eq!((picture.mime_type, picture.scaled), ("image/jpeg", None));
    assert!(picture.bytes.len() < 4000);
}

#[test]
fn every_exif_orientation_is_turned_upright() {
    for code in 2..=8 {
        let mut expected = DynamicImage::from(gradient());
        expected.apply_orientation(Orientation::from_exif(code).unwrap());
        let expected = expected.into_rgb8();
        let picture = prepare(jpeg_with_orientation(code)).unwrap();
        let actual = image::load_from_memory(&picture.bytes).unwrap().into_rgb8();
        assert_eq!(actual.dimensions(), expected.dimensions(), "orientation {code}");
        assert!(
            actual.iter().zip(expected.iter()).all(|(a, b)| a.abs_diff(*b) < 12),
            "orientation {code}"
        );
    }
}

#[test]
fn a_picture_is_changed_only_for_the_api_that_would_refuse_it() {
    let (gif, rules) = (fixture("qwen-small.gif"), ImageRules { no_gif: true, min_side: 11 });
    assert_eq!(prepare(gif.clone()).unwrap().bytes, gif);
    assert_eq!(prepare_image(gif, rules).unwrap().mime_type, "image/png");
    for (from, to) in [
        ((2, 3), Some((12, 18))),
        ((10, 40), Some((20, 80))),
        ((1, 9000), Some((11, 1568))),
        ((11, 11), None),
    ] {
        let picture = prepare_image(png_of(from, ColorType::Grayscale, &[7]), rules).unwrap();
        assert_eq!(picture.scaled, to.map(|to| Scaled { from, to }));
    }
}
