//! An elastic sheet over one picture, which observations pull away from a pose and its stiffness pulls back.

use std::array;

use super::field::{Point, corners, nodes};
use super::pose::{Warp, warped};

/// No part of the sheet may grow or shrink by more than this against the pose. That rules out folds, and keeps a warp
/// from squeezing an opacity out of sight.
const MAX_STRAIN: f32 = 1.6;
const MAX_EASINGS: usize = 200;
const SOLVER_STEPS: usize = 40;

/// What it costs to bend the sheet, and to stretch it.
#[derive(Clone, Copy)]
pub(super) struct Stiffness {
    pub bending: f32,
    pub stretching: f32,
}

/// Moving `point`'s place in the other picture by `step` leaves an error of `residual - slope · step`.
pub(super) struct Pull {
    pub point: Point,
    pub slope: [f32; 2],
    pub residual: f32,
    pub weight: f32,
}

pub(super) struct Mesh {
    /// In fractions of the two pictures.
    pose: Warp,
    side: usize,
    /// From where the pose puts each node, row by row.
    shifts: Vec<Point>,
}

impl Mesh {
    pub fn flat(pose: Warp) -> Self {
        Self { pose, side: 2, shifts: vec![[0.0; 2]; 4] }
    }

    pub fn with_side(&self, side: usize) -> Self {
        Self { pose: self.pose, side, shifts: nodes(side).map(|node| self.shift_at(node)).collect() }
    }

    #[inline]
    pub fn at(&self, point: Point) -> Point {
        let (posed, shift) = (warped(self.pose, point), self.shift_at(point));
        [posed[0] + shift[0], posed[1] + shift[1]]
    }

    #[inline]
    fn shift_at(&self, point: Point) -> Point {
        corners(self.side, point).iter().fold([0.0; 2], |sum, &([column, row], share)| {
            array::from_fn(|axis| sum[axis] + share * self.shifts[row * self.side + column][axis])
        })
    }

    /// The Gauss-Newton step towards `pulls`. A pull's curvature is shared out among its four nodes, which can only
    /// shorten the step, and leaves a system that is sparse.
    pub fn step(&self, pulls: impl Iterator<Item = Pull>, stiffness: Stiffness) -> Vec<Point> {
        let mut curvatures = vec![[0.0; 3]; self.shifts.len()];
        let mut forces: Vec<Point> = self.resistance(&self.shifts, stiffness).iter().map(|it| it.map(|f| -f)).collect();
        pulls.for_each(|Pull { point, slope: [x, y], residual, weight }| {
            for ([column, row], share) in corners(self.side, point) {
                let (node, weight) = (row * self.side + column, weight * share);
                let ([xx, xy, yy], [across, down]) = (curvatures[node], forces[node]);
                curvatures[node] = [xx + weight * x * x, xy + weight * x * y, yy + weight * y * y];
                forces[node] = [across + weight * x * residual, down + weight * y * residual];
            }
        });
        conjugate_gradients(forces, |step| {
            let resisted = self.resistance(step, stiffness).into_iter().zip(step).zip(&curvatures);
            resisted.map(|(([a, b], [x, y]), [xx, xy, yy])| [a + xx * x + xy * y, b + xy * x + yy * y]).collect()
        })
    }

    pub fn advance(&mut self, step: &[Point], length: f32) {
        add(&mut self.shifts, step, length);
    }

    /// Eases each cell that is strained too far towards its neighbours. False if some cell stays so.
    pub fn ease(&mut self) -> bool {
        let side = self.side;
        for _ in 0..MAX_EASINGS {
            let cells = (0..side * (side - 1)).filter(|node| node % side < side - 1);
            let strained: Vec<_> = cells.filter(|&cell| self.is_strained(cell)).collect();
            if strained.is_empty() {
                return true;
            }
            for node in strained.into_iter().flat_map(|cell| [cell, cell + 1, cell + side, cell + side + 1]) {
                let (column, row) = (node % side, node / side);
                let near = [
                    node - usize::from(column > 0),
                    node + usize::from(column < side - 1),
                    node - side * usize::from(row > 0),
                    node + side * usize::from(row < side - 1),
                ];
                let mean = |axis: usize| near.iter().map(|&near| self.shifts[near][axis]).sum::<f32>() / 4.0;
                self.shifts[node] = array::from_fn(|axis| self.shifts[node][axis].midpoint(mean(axis)));
            }
        }
        false
    }

    /// A bilinear cell is at its most strained in a corner. `cell` is its top left node.
    fn is_strained(&self, cell: usize) -> bool {
        let ([[a, b, _], [c, d, _]], side) = (self.pose, self.side);
        let slope = |from: usize, to: usize| {
            [0, 1].map(|axis| (self.shifts[to][axis] - self.shifts[from][axis]) * (side - 1) as f32)
        };
        let across = [slope(cell, cell + 1), slope(cell + side, cell + side + 1)];
        let down = [slope(cell, cell + side), slope(cell + 1, cell + side + 1)];
        across.iter().any(|across| {
            down.iter().any(|down| {
                let area = (a + across[0]) * (d + down[1]) - (b + down[0]) * (c + across[1]);
                !(MAX_STRAIN.recip()..=MAX_STRAIN).contains(&(area / (a * d - b * c)))
            })
        })
    }

    /// The force with which each node resists `shifts`: the gradient of a thin plate's and a membrane's energy.
    fn resistance(&self, shifts: &[Point], Stiffness { bending, stretching }: Stiffness) -> Vec<Point> {
        let (side, mut forces) = (self.side, vec![[0.0; 2]; shifts.len()]);
        let bending = bending * ((side - 1) * (side - 1)) as f32;
        for stride in [1, side] {
            resist(&mut forces, shifts, side, [(0, -1.0), (stride, 1.0)], stretching);
            resist(&mut forces, shifts, side, [(0, 1.0), (stride, -2.0), (2 * stride, 1.0)], bending);
        }
        resist(&mut forces, shifts, side, [(0, 1.0), (1, -1.0), (side, -1.0), (side + 1, 1.0)], 2.0 * bending);
        forces
    }
}

/// Adds the gradient of one finite difference, squared, wherever its `stencil` of offsets and factors fits the grid.
fn resist<const N: usize>(forces: &mut [Point], shifts: &[Point], side: usize, stencil: [(usize, f32); N], cost: f32) {
    let reach = stencil[N - 1].0;
    for row in 0..side - reach / side {
        for node in row * side..(row + 1) * side - reach % side {
            for axis in 0..2 {
                let difference: f32 = stencil.iter().map(|&(at, factor)| factor * shifts[node + at][axis]).sum();
                stencil.iter().for_each(|&(at, factor)| forces[node + at][axis] += cost * factor * difference);
            }
        }
    }
}

fn add(sums: &mut [Point], terms: &[Point], factor: f32) {
    sums.as_flattened_mut().iter_mut().zip(terms.as_flattened()).for_each(|(sum, term)| *sum += factor * term);
}

/// Solves `system(solution) = residual` for a symmetric, positive system.
fn conjugate_gradients(mut residual: Vec<Point>, system: impl Fn(&[Point]) -> Vec<Point>) -> Vec<Point> {
    let dot =
        |one: &[Point], other: &[Point]| one.iter().zip(other).map(|(a, b)| a[0] * b[0] + a[1] * b[1]).sum::<f32>();
    let (mut solution, mut direction) = (vec![[0.0; 2]; residual.len()], residual.clone());
    let mut size = dot(&residual, &residual);
    for _ in 0..SOLVER_STEPS {
        let change = system(&direction);
        let length = size / dot(&direction, &change);
        if !length.is_normal() {
            break;
        }
        add(&mut solution, &direction, length);
        add(&mut residual, &change, -length);
        let (before, former) = (size, std::mem::replace(&mut direction, residual.clone()));
        size = dot(&residual, &residual);
        add(&mut direction, &former, size / before);
    }
    solution
}
