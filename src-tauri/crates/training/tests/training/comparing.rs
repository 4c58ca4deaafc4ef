use dataset::Pair;
use nn::Architecture::Protrans;
use nn::ModelFolder;
use training::Assessment;

use crate::{Lab, Run};

#[test]
fn a_finding_that_one_model_lacks_is_left_out_of_both_means() {
    let lab = Lab::new();
    let models = [("six", ", \"atelectasis\""), ("five", "")].map(|(name, more)| {
        let findings =
            format!(r#"model.findings=["consolidation", "edema", "effusion", "pneumonia", "pneumothorax"{more}]"#);
        lab.train(Protrans, name, Run { settings: &[&findings], ..Run::default() }).unwrap();
        ModelFolder::open(&lab.path(name)).unwrap()
    });
    let mut data = lab.data();
    data.pairs.retain(|row| row.finding != clinical::Finding::Atelectasis);
    data.pairs.push(Pair { finding: clinical::Finding::Atelectasis, position: None, ..data.pairs[0].clone() });
    let results = training::assess(models.split_at(1), &data, None, Assessment::default(), lab.place(&())).unwrap();

    let former = results.evaluation.baseline.as_ref().unwrap();
    let count = |scores: &[scoring::Score], name| scores.iter().find(|score| score.name == name).unwrap().count;
    let pooled = count(&results.evaluation.scores, "macro_accuracy");
    assert_eq!([count(&former.scores, "macro_accuracy"), results.predictions().lines.len() - 1], [pooled; 2]);
    assert_eq!(count(&results.evaluation.scores, "accuracy_atelectasis"), 1);
    assert!(former.comparison.as_ref().unwrap().summary.contains("Only the new model knows atelectasis"));
}
