use candle_core::{Result, Shape, Tensor};
use rayon::prelude::*;

use super::product::{FloatMatrix, Instructions, Matrix, Threads};
use super::vector::{add_scaled, largest};
use super::{Kernel, Operand, Upstream, apply, fuses, plain};

/// Token-wise similarity of every image to every text: the mean over patches of each one's best word, averaged with
/// the mean over real words of each one's best patch.
///
/// `patches`: (images, patches, width). `words`: (texts, words, width), of which each text's first `lengths` are real.
/// Returns (images, texts).
pub fn token_similarity(patches: &Tensor, words: &Tensor, lengths: &[usize]) -> Result<Tensor> {
    let (texts, longest, width) = words.dims3()?;
    if patches.dims3()?.2 != width
        || lengths.len() != texts
        || lengths.iter().any(|length| !(1..=longest).contains(length))
    {
        candle_core::bail!("cannot match {:?} with {:?} of lengths {lengths:?}", patches.shape(), words.shape());
    }
    if !fuses(patches) {
        return plain::token_similarity(patches, words, lengths);
    }
    apply(Matching { lengths: lengths.to_vec() }, [patches, words])
}

struct Matching {
    lengths: Vec<usize>,
}

/// One term of a similarity.
struct Match {
    text: usize,
    patch: usize,
    /// Counted over all texts.
    word: usize,
    weight: f32,
    similarity: f32,
}

impl Matching {
    /// Visits the best word of each patch and the best patch of each word, for one image and every text.
    fn visit(&self, image: &[f32], words: Operand, mut visit: impl FnMut(Match)) {
        let (longest, width) = (words.dims[1], words.dims[2]);
        let patches = image.len() / width;
        let image = FloatMatrix::new(Matrix::new(image, width).transposed(), 1.0, Threads::One);
        for (text, &length) in self.lengths.iter().enumerate() {
            let first = text * longest;
            let real_words = Matrix::new(&words.values[first * width..][..length * width], width);
            let table = image.after(real_words, Instructions::best(), Threads::One, |_| ()); // (words, patches)
            let (mut best, mut best_word) = (vec![f32::NEG_INFINITY; patches], vec![first as u32; patches]);
            for (word, row) in (first..).zip(table.chunks(patches)) {
                for ((best, best_word), &similarity) in best.iter_mut().zip(&mut best_word).zip(row) {
                    (*best, *best_word) =
                        if similarity > *best { (similarity, word as u32) } else { (*best, *best_word) };
                }
                let similarity = largest(row);
                let patch = row.iter().position(|&value| value == similarity).unwrap_or(0);
                visit(Match { text, patch, word, weight: 0.5 / length as f32, similarity });
            }
            for (patch, (similarity, word)) in best.into_iter().zip(best_word).enumerate() {
                visit(Match { text, patch, word: word as usize, weight: 0.5 / patches as f32, similarity });
            }
        }
    }
}

impl Kernel<2> for Matching {
    const NAME: &'static str = "token_similarity";

    fn forward(&self, [patches, words]: [Operand; 2]) -> (Vec<f32>, Shape) {
        let (images, texts) = (patches.dims[0], self.lengths.len());
        let mut output = vec![0.0; images * texts];
        let rows = output.par_chunks_mut(texts).zip(patches.values.par_chunks(patches.values.len() / images));
        rows.for_each(|(row, image)| self.visit(image, words, |term| row[term.text] += term.weight * term.similarity));
        (output, (images, texts).into())
    }

    fn backward(&self, [patches, words]: [Operand; 2], upstream: Upstream) -> [Vec<f32>; 2] {
        let (per_image, width) = (patches.values.len() / patches.dims[0], patches.width());
        let mut of_patches = vec![0.0; patches.values.len()];
        let gradients = upstream.gradient.par_chunks(self.lengths.len());
        let partial_sums: Vec<_> =
            (of_patches.par_chunks_mut(per_image), patches.values.par_chunks(per_image), gradients)
                .into_par_iter()
                .map(|(of_image, image, gradient)| {
                    let mut of_words = vec![0.0; words.values.len()];
                    self.visit(image, words, |Match { text, patch, word, weight, .. }| {
                        let (patch, word) = (patch * width..(patch + 1) * width, word * width..(word + 1) * width);
                        add_scaled(&mut of_image[patch.clone()], &words.values[word.clone()], weight * gradient[text]);
                        add_scaled(&mut of_words[word], &image[patch], weight * gradient[text]);
                    });
                    of_words
                })
                .collect();
        let mut of_words = vec![0.0; words.values.len()];
        partial_sums.iter().for_each(|part| add_scaled(&mut of_words, part, 1.0));
        [of_patches, of_words]
    }
}
