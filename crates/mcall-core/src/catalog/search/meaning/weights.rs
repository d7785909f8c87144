//! Tensors, read in place from a safetensors file.

use serde::Deserialize;

use crate::json::Members;

pub struct Weights<'a> {
    header: Members<'a>,
    data: &'a [u8],
}

#[derive(Deserialize)]
struct Entry<'a> {
    dtype: &'a str,
    shape: Vec<usize>,
    data_offsets: (usize, usize),
}

impl<'a> Weights<'a> {
    pub fn new(file: &'a [u8]) -> Option<Self> {
        let (length, rest) = file.split_first_chunk()?;
        let (header, data) = rest.split_at_checked(usize::try_from(u64::from_le_bytes(*length)).ok()?)?;
        Some(Self { header: Members::parse(str::from_utf8(header).ok()?).ok()?, data })
    }

    /// The numbers of a tensor, or why there are none of that name and shape.
    pub fn tensor(&self, name: &str, shape: &[usize]) -> Result<&'a [f32], String> {
        let numbers = || {
            let entry: Entry = serde_json::from_str(self.header.get(name)?).ok()?;
            let bytes = self.data.get(entry.data_offsets.0..entry.data_offsets.1)?;
            // SAFETY: every bit pattern is an `f32`.
            let ([], numbers, []) = (unsafe { bytes.align_to::<f32>() }) else { return None };
            let count = shape.iter().try_fold(1_usize, |count, &size| count.checked_mul(size))?;
            let usable = cfg!(target_endian = "little") && entry.dtype == "F32" && entry.shape == shape;
            (usable && numbers.len() == count).then_some(numbers)
        };
        numbers().ok_or_else(|| format!("model.safetensors has no 32-bit tensor {name} of shape {shape:?}"))
    }
}
