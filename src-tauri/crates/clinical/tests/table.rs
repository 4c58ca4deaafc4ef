use clinical::{Finding, Side};

#[test]
fn every_key_names_its_own_row_however_a_table_spells_it() {
    for finding in Finding::ALL {
        assert_eq!(finding.name().to_uppercase().replace('_', " ").parse::<Finding>().unwrap(), finding);
    }
    assert_eq!("Pleural_Effusion".parse::<Finding>().unwrap(), Finding::Effusion);
    assert_eq!(
        "sinister".parse::<Side>().unwrap_err().to_string(),
        "`sinister` is not a side. Use one of: left, right, both."
    );
}

/// Stored models have a row of their tensors for each of these, and read them in their prompts, in this order.
#[test]
fn the_lists_that_stored_models_rely_on_keep_their_order() {
    let keys = |findings: Vec<Finding>| findings.into_iter().map(Finding::name).collect::<Vec<_>>().join(" ");
    assert_eq!(
        keys(Finding::headline().collect()),
        "atelectasis cardiomegaly consolidation edema effusion pneumonia pneumothorax"
    );
    assert_eq!(keys(Finding::benchmarked().collect()), "consolidation edema effusion pneumonia pneumothorax");
    assert_eq!(
        keys(Finding::gravest_first(Finding::headline())),
        "pneumothorax opacity edema effusion atelectasis cardiomegaly"
    );
}
