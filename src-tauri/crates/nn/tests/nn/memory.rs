//! What a GPU's operations keep for the backward pass, counted on the CPU.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use candle_core::{Result, Tensor, Var};
use nn::kernels::{gpu, plain};

use crate::random;

thread_local! {
    /// What this thread has allocated and not freed, and the most that was.
    static BYTES: Cell<[isize; 2]> = const { Cell::new([0; 2]) };
}

struct Counting;

fn count(change: isize) {
    let [held, most] = BYTES.get();
    BYTES.set([held + change, most.max(held + change)]);
}

// SAFETY: both calls are passed on unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        // SAFETY: as the caller promises.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        count(-(layout.size() as isize));
        // SAFETY: as the caller promises.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// What the graph keeps, and the peak of both passes, in multiples of the input.
fn needs(depthwise: fn(&Tensor, &Tensor, &Tensor, usize) -> Result<Tensor>, stride: usize) -> [f32; 2] {
    let shapes: [&[usize]; 3] = [&[2, 48, 48, 32], &[9, 32], &[32]];
    let [grid, weight, bias] = shapes.map(|shape| Var::from_tensor(&random("input", shape)).unwrap());
    BYTES.set([0; 2]);
    let output = depthwise(&grid, &weight, &bias, stride).unwrap();
    let [kept, _] = BYTES.get();
    output.sum_all().unwrap().backward().unwrap();
    [kept, BYTES.get()[1]].map(|bytes| bytes as f32 / (4 * grid.elem_count()) as f32)
}

#[test]
fn a_depthwise_convolution_keeps_only_its_output() {
    for (stride, output) in [(1, 1.0), (2, 0.25)] {
        let ([kept, peak], plain) = (needs(gpu::depthwise, stride), needs(plain::depthwise, stride));
        println!("stride {stride}: keeps {kept:.2} and peaks at {peak:.1}; the plain form {plain:.1?}");
        assert!((output..1.05 * output).contains(&kept) && peak < 12.0, "{kept}, {peak}");
    }
}
