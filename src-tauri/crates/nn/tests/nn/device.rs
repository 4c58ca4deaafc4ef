//! Choosing a device, and leaving one that fails. The CPU stands in for the GPU.

use nn::{Compute, Device, DeviceChoice, Error, Proof, Result};

use crate::CPU;

type Failure = fn() -> Error;

fn gpu(may_fall_back: bool) -> Compute {
    Compute { device: Device::Cpu, description: "GPU (cuda:0, a card)".into(), may_fall_back }
}

/// Fails so on the GPU, and elsewhere returns what the user is told.
fn run(compute: &mut Compute, failure: Failure) -> Result<Option<String>> {
    compute
        .run(|on, notice| if on.description.starts_with("GPU") { Err(failure()) } else { Ok(notice.map(Into::into)) })
}

fn from_candle(words: &str) -> Error {
    candle_core::Error::Msg(words.into()).into()
}

#[test]
fn work_that_fails_on_a_gpu_is_done_on_the_cpu_which_then_stays() {
    let failures: [(Failure, &str); 3] = [
        (|| from_candle("DriverError(CUDA_ERROR_OUT_OF_MEMORY, \"out of memory\")"), "ran out of memory"),
        (|| from_candle("named symbol not found\n  0: backtrace"), "failed: named symbol not found"),
        (|| panic!("no command buffer"), "failed: no command buffer"),
    ];
    for (failure, reason) in failures {
        let mut compute = gpu(true);
        let notice = format!("The GPU (cuda:0, a card) {reason}. Going on with the CPU, which is slower.");
        assert_eq!(run(&mut compute, failure).unwrap(), Some(notice));
        assert_eq!(compute.description, format!("CPU (the GPU {reason})"));
        assert_eq!(run(&mut compute, failure).unwrap(), None);
    }
}

#[test]
fn a_named_gpu_is_not_left_and_neither_is_one_that_is_not_at_fault() {
    assert!(matches!(run(&mut gpu(false), || Error::OutOfMemory), Err(Error::OutOfMemory)));
    assert!(matches!(run(&mut gpu(false), || panic!("lost")), Err(Error::Panic(cause)) if cause == "lost"));
    assert!(matches!(run(&mut gpu(true), || Error::DamagedFeatures), Err(Error::DamagedFeatures)));
}

#[test]
fn the_proof_tells_other_values_from_the_same() {
    let [expected, same, other] = [0, 0, 1].map(|seed| Proof::on(CPU, seed).unwrap());
    assert!(same.agrees_with(&expected));
    assert!(!other.agrees_with(&expected));
}

#[test]
fn a_missing_device_is_an_error_only_when_it_is_named() {
    DeviceChoice::Auto.open().unwrap();
    let error = "CUDA:99".parse::<DeviceChoice>().unwrap().open().unwrap_err();
    assert!(error.to_string().starts_with("Cannot use the device cuda:99"), "{error}");
    assert!("gpu".parse::<DeviceChoice>().is_err());
}
