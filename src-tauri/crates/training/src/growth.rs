//! Makes room in a trained model for another site's words and longer reports.

use candle_core::Tensor;
use nn::Weights;

use crate::Result;
use crate::corpus::{Corpus, whole_text};
use crate::method::{FromRecipe, PartsOf, Words};
use crate::recipe::Growth;

impl Growth {
    /// Every old token and position keeps its weights, and the new ones are drawn as in a new model.
    pub fn apply<M: FromRecipe>(self, model: &mut PartsOf<M>, corpus: &Corpus, seed: u64) -> Result<()> {
        let cases = corpus.training_cases();
        let patients = cases.chunk_by(|_, &next| corpus.cases[next].priors > 0);
        let reports =
            |cases: &[usize]| cases.iter().map(|&case| whole_text(&corpus.cases[case].report) + " ").collect();
        let texts: Vec<String> = patients.map(reports).collect();
        let Some((vocabulary, max_tokens)) = model.vocabulary.vocabulary().zip(M::max_tokens(&mut model.config)) else {
            return Ok(());
        };
        *vocabulary = vocabulary.with_words_of(&texts, self.least_patients, self.words)?;
        *max_tokens = self.max_tokens.max(*max_tokens);

        let drawn = Weights::draw(seed, |weights| M::build(weights, &model.config, &model.vocabulary))?;
        for (name, learned) in &mut model.tensors {
            if let Some(larger) = drawn.get(name).filter(|drawn| drawn.elem_count() > learned.elem_count()) {
                let rows = learned.dim(0)?;
                *learned = Tensor::cat(&[&*learned, &larger.narrow(0, rows, larger.dim(0)? - rows)?], 0)?;
            }
        }
        Ok(())
    }
}
