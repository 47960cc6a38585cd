//! Reads an image file as a viewer would show it.

use std::io::{Cursor, ErrorKind};
use std::path::Path;

use image::imageops::{FilterType, resize};
use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, Limits, Rgb, RgbImage};

use super::architecture::SIDE;

/// The file's bytes, or why there are none.
pub(super) fn read(path: &Path) -> Result<Vec<u8>, String> {
    std::fs::read(path).map_err(|error| match error.kind() {
        ErrorKind::NotFound => "there is no such file".into(),
        _ => error.to_string(),
    })
}

/// The upright picture, or why there is none. The format is told by the content, whatever the file's name.
pub(super) fn decode(bytes: &[u8]) -> Result<DynamicImage, String> {
    let format = match image::guess_format(bytes) {
        Ok(ImageFormat::Jpeg) if is_cut_short(bytes) => return Err("the JPEG file is cut short".into()),
        Ok(format @ (ImageFormat::Jpeg | ImageFormat::Png | ImageFormat::WebP | ImageFormat::Bmp)) => format,
        _ if bytes.is_empty() => return Err("the file is empty".into()),
        _ => return Err("it is not a JPEG, PNG, WebP or BMP image".into()),
    };
    let upright = || {
        let mut decoder = ImageReader::with_format(Cursor::new(bytes), format).into_decoder()?;
        // A damaged header can claim more pixels than there is memory.
        Limits::default().reserve(decoder.total_bytes())?;
        let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
        let mut image = DynamicImage::from_decoder(decoder)?;
        image.apply_orientation(orientation);
        Ok(image)
    };
    upright().map_err(|error: ImageError| error.to_string().trim().into())
}

/// Whether a JPEG file ends before its picture does. The decoder would paint the rest grey in silence.
fn is_cut_short(bytes: &[u8]) -> bool {
    const START_OF_SCAN: u8 = 0xDA;
    const END_OF_IMAGE: [u8; 2] = [0xFF, 0xD9];
    // Step over the header's segments, since a thumbnail among them has an end of its own.
    let mut rest = &bytes[2..];
    while let [0xFF, marker @ 0xC0..=0xFE, high, low, ..] = *rest
        && marker != START_OF_SCAN
    {
        rest = rest.get(2 + usize::from(u16::from_be_bytes([high, low]))..).unwrap_or_default();
    }
    !rest.windows(2).rev().any(|pair| pair == END_OF_IMAGE)
}

/// The picture on white, stretched to the networks' square by an antialiased bilinear filter.
pub(super) fn to_square(image: DynamicImage) -> RgbImage {
    let opaque = if image.color().has_alpha() {
        let image = image.into_rgba8();
        RgbImage::from_fn(image.width(), image.height(), |x, y| {
            let [red, green, blue, alpha] = image[(x, y)].0.map(u32::from);
            Rgb([red, green, blue].map(|value| ((value * alpha + 255 * (255 - alpha) + 127) / 255) as u8))
        })
    } else {
        image.into_rgb8()
    };
    resize(&opaque, SIDE as u32, SIDE as u32, FilterType::Triangle)
}

#[cfg(test)]
mod tests {
    use image::{GrayImage, ImageBuffer, Luma, LumaA, Rgba, RgbaImage};

    use super::*;

    fn encode(image: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
        let mut bytes = Cursor::new(Vec::new());
        image.into().write_to(&mut bytes, format).unwrap();
        bytes.into_inner()
    }

    /// A JPEG that is black on the left and white on the right, with this as its EXIF segment.
    fn jpeg_with_exif(exif: &[u8]) -> Vec<u8> {
        let halves = GrayImage::from_fn(32, 16, |x, _| Luma([if x < 16 { 0 } else { 255 }]));
        let jpeg = encode(halves, ImageFormat::Jpeg);
        [&jpeg[..2], &[0xFF, 0xE1, 0, exif.len() as u8 + 8], b"Exif\0\0", exif, &jpeg[2..]].concat()
    }

    #[test]
    fn every_kind_of_pixel_becomes_rgb_on_white() {
        let deep = ImageBuffer::from_pixel(3, 200, Luma([0x4040u16]));
        for (bytes, expected) in [
            (encode(GrayImage::from_pixel(1, 1, Luma([70])), ImageFormat::Png), [70; 3]),
            (encode(deep, ImageFormat::Png), [0x40; 3]),
            (encode(ImageBuffer::from_pixel(4, 4, LumaA([9u8, 0])), ImageFormat::Png), [255; 3]),
            (encode(RgbaImage::from_pixel(9, 5, Rgba([255, 0, 55, 51])), ImageFormat::WebP), [255, 204, 215]),
            (encode(RgbImage::from_pixel(9, 5, Rgb([1, 2, 3])), ImageFormat::Bmp), [1, 2, 3]),
        ] {
            let square = to_square(decode(&bytes).unwrap());
            assert_eq!(square.dimensions(), (128, 128));
            assert!(square.pixels().all(|pixel| pixel.0 == expected), "{:?}", square[(0, 0)]);
        }
    }

    #[test]
    fn exif_orientation_is_applied() {
        // Which of the corners top left, top right and bottom left are white.
        for (orientation, expected) in [
            (1, [false, true, false]),
            (3, [true, false, true]),
            (6, [false, false, true]),
            (8, [true, true, false]),
        ] {
            let exif =
                [b"MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0".as_slice(), &[orientation], &[0; 6]];
            let square = to_square(decode(&jpeg_with_exif(&exif.concat())).unwrap());
            assert_eq!([(5, 5), (120, 5), (5, 120)].map(|at| square[at][0] > 128), expected, "{orientation}");
        }
    }

    #[test]
    fn a_file_cut_anywhere_is_refused() {
        // The segment holds an end marker, as a thumbnail does.
        let jpeg = jpeg_with_exif(&[0xFF, 0xD9]);
        assert!((0..jpeg.len()).all(|length| decode(&jpeg[..length]).is_err()));
        assert!(decode(&[&jpeg[..], b"a camera's trailer"].concat()).is_ok());
    }
}
