//! Finds the bytes that can start a delimiter, a quote or a line end, 64 at a time.

use wide::u8x64;

/// A bit for each byte of a text, set where the byte is one of the needles and everywhere past the end.
#[derive(Default)]
pub(super) struct Marks(Vec<[u8; 8]>);

impl Marks {
    pub fn find(&mut self, text: &[u8], needles: &[u8]) {
        let (blocks, rest) = text.as_chunks::<64>();
        let mut last = [needles[0]; 64];
        last[..rest.len()].copy_from_slice(rest);
        self.0.clear();
        self.0.resize(blocks.len() + 1, [0; 8]);
        self.0.push([0xff; 8]);
        // Four needles, the usual number, stay in registers.
        for group in needles.chunks(4) {
            let [a, b, c, d] = std::array::from_fn(|index| u8x64::splat(group[index % group.len()]));
            let mark = |word: &mut [u8; 8], block: &[u8; 64]| {
                let block = u8x64::new(*block);
                let found = block.simd_eq(a) | block.simd_eq(b) | block.simd_eq(c) | block.simd_eq(d);
                *word = (u64::from_le_bytes(*word) | found.to_bitmask()).to_le_bytes();
            };
            self.0.iter_mut().zip(blocks).for_each(|(word, block)| mark(word, block));
            mark(&mut self.0[blocks.len()], &last);
        }
    }

    /// The first mark at or after `position`, which is at most the text's length.
    #[inline(always)]
    pub fn next(&self, mut position: usize) -> usize {
        let bits = self.0.as_flattened();
        // One unaligned load sees at least 56 bytes ahead, so most cells end without a loop.
        while let Some(word) = bits[position / 8..].first_chunk() {
            match u64::from_le_bytes(*word) >> (position % 8) {
                0 => position += 56,
                ahead => return position + ahead.trailing_zeros() as usize,
            }
        }
        unreachable!("the end of the text is marked")
    }
}
