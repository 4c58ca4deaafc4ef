//! From similarities to probabilities, and from those to what is stated. `improved` and `worsened` are treated alike, so
//! that swapping the images swaps them exactly. Arrays of three are in the order improved, stable, worsened.

use clinical::Progression;
use serde::{Deserialize, Serialize};
use sight::sigmoid;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Calibration {
    pub progression_scale: f32,
    pub stable_bias: f32,
    pub presence_scale: f32,
    pub presence_bias: f32,
    /// Takes the place of the first two.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub questions: Option<TwoQuestions>,
}

/// "Did it change?" and "which way?" are not equally hard, so each has a scale of its own.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TwoQuestions {
    pub change_scale: f32,
    pub change_bias: f32,
    pub direction_scale: f32,
    /// The probability of a direction, given a change, from which it is stated.
    pub direction_from: f32,
    /// The probability of no change from which that is stated.
    pub stable_from: f32,
    /// What a step in sight's answers adds to the log-odds of each question.
    #[serde(default)]
    pub step_scales: [f32; 2],
    /// The probability of a change in one direction from which it is stated.
    #[serde(default)]
    pub change_from: f32,
}

impl Default for Calibration {
    fn default() -> Self {
        Self { progression_scale: 1.0, stable_bias: 0.0, presence_scale: 1.0, presence_bias: 0.0, questions: None }
    }
}

impl TwoQuestions {
    /// The log-odds, before calibration, that the finding changed, and that it then worsened.
    pub fn logits([improved, stable, worsened]: [f32; 3]) -> [f32; 2] {
        [improved.midpoint(worsened) - stable, worsened - improved]
    }
}

impl Calibration {
    pub fn progression(&self, logits @ [improved, stable, worsened]: [f32; 3], step: f32) -> [f32; 3] {
        if let Some(TwoQuestions { change_scale, change_bias, direction_scale, step_scales, .. }) = self.questions {
            let [change, direction] = TwoQuestions::logits(logits);
            let changed = sigmoid(change * change_scale + step.abs() * step_scales[0] + change_bias);
            let direction = direction * direction_scale + step * step_scales[1];
            return [changed * sigmoid(-direction), 1.0 - changed, changed * sigmoid(direction)];
        }
        let scale = self.progression_scale;
        let logits = [improved * scale, stable * scale + self.stable_bias, worsened * scale];
        let peak = logits.into_iter().fold(f32::MIN, f32::max);
        let [improved, stable, worsened] = logits.map(|logit| (logit - peak).exp());
        [improved, stable, worsened].map(|odds| odds / (stable + (improved + worsened)))
    }

    /// What these probabilities are sure enough to say of a finding that is there.
    pub fn stated(&self, probabilities @ [improved, stable, worsened]: [f32; 3]) -> Option<Progression> {
        let is_sure = |class: Progression| match (self.questions, probabilities[class as usize]) {
            (None, own) => own > 0.5,
            (Some(questions), _) if stable > questions.stable_from => class == Progression::Stable,
            (Some(questions), own) => {
                class != Progression::Stable
                    && own > questions.change_from
                    && own > questions.direction_from.max(0.5) * (improved + worsened)
            }
        };
        Progression::ALL.into_iter().find(|&class| is_sure(class))
    }

    pub fn presence(&self, logit: f32) -> f32 {
        sigmoid(logit * self.presence_scale + self.presence_bias)
    }
}
