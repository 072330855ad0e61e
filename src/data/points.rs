//! Points in a square, in two classes.

use rand::RngExt;

use crate::random::with_generator;

/// A place in the plane, and which class it belongs to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Point {
    /// `[x, y]`.
    pub position: [f64; 2],
    /// Whether the point is in class 1, rather than class 0.
    pub label: bool,
}

/// A way to divide the square from −1 to 1 into two classes. They get harder down the list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PointSet {
    /// Class 1 is to the right of the upright line through `(0.25, 0)`.
    HalfPlane,
    /// Class 1 is below the line through `(-1, 0.5)` and `(1, -1)`.
    Diagonal,
    /// Class 1 is the upright band in which `x` is between −0.5 and 0.5.
    Band,
    /// Class 1 is where `x` and `y` have different signs.
    Xor,
    /// Class 1 is within 0.75 of the centre.
    Circle,
    /// The classes are two arms that wind around each other.
    Spiral,
}

impl PointSet {
    /// Every set, easiest first.
    pub const ALL: &[Self] = &[
        Self::HalfPlane,
        Self::Diagonal,
        Self::Band,
        Self::Xor,
        Self::Circle,
        Self::Spiral,
    ];

    /// The set's name, in lower case with hyphens.
    pub fn name(self) -> &'static str {
        match self {
            Self::HalfPlane => "half-plane",
            Self::Diagonal => "diagonal",
            Self::Band => "band",
            Self::Xor => "xor",
            Self::Circle => "circle",
            Self::Spiral => "spiral",
        }
    }

    /// `count` random points of this set. None is closer than about 0.02 to the other class's part.
    pub fn sample(self, count: usize) -> Vec<Point> {
        let draw = || with_generator(|generator| generator.random_range(-1.0..1.0));
        let classify = |position| {
            let depth = self.depth(position);
            (depth.abs() > 0.02).then_some(Point {
                position,
                label: depth > 0.0,
            })
        };
        std::iter::repeat_with(|| [draw(), draw()])
            .filter_map(classify)
            .take(count)
            .collect()
    }

    /// Roughly how far inside class 1 a position is. It is negative in class 0.
    fn depth(self, [x, y]: [f64; 2]) -> f64 {
        let radius = x.hypot(y);
        match self {
            Self::HalfPlane => x - 0.25,
            Self::Diagonal => -0.6 * x - 0.8 * y - 0.2,
            Self::Band => 0.5 - x.abs(),
            Self::Xor => -(x * y).signum() * x.abs().min(y.abs()),
            Self::Circle => 0.75 - radius,
            Self::Spiral => {
                // A gap between the arms shows their shape.
                let wave = (y.atan2(x) - 6.0 * radius).sin();
                if wave.abs() > 0.6 && (0.1..1.0).contains(&radius) {
                    wave
                } else {
                    0.0
                }
            }
        }
    }
}
