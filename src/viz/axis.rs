//! One axis of a chart: its range, and where its ticks go.

use super::labels::number;

/// Past this size, differences between values could overflow.
const LARGEST: f64 = 1e300;

#[derive(Clone, Copy, Debug)]
pub(super) enum Scale {
    Linear,
    Log,
}

impl Scale {
    /// `value` in the units that are evenly spaced on the page, if it has a place there.
    pub fn apply(self, value: f64) -> Option<f64> {
        let scaled = match self {
            Self::Linear => value,
            Self::Log => libm::log10(value),
        };
        (scaled.abs() <= LARGEST).then_some(scaled)
    }
}

/// All its numbers are in the units of [`Scale::apply`].
pub(super) struct Axis {
    scale: Scale,
    low: f64,
    high: f64,
    step: f64,
}

impl Axis {
    /// An axis that holds `values`, with at most `max_steps` round steps between its ticks.
    pub fn holding(values: impl Iterator<Item = f64>, scale: Scale, max_steps: f64) -> Self {
        let ranges = values.map(|value| (value, value));
        let range = ranges.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        let (mut low, mut high) = range.unwrap_or((0.0, 1.0));
        if high - low <= (1e-9 * high.abs()).max(1.0 / LARGEST) {
            let room = (0.1 * high.abs()).max(0.5);
            (low, high) = (low - room, high + room);
        }
        let mut least = (high - low) / max_steps;
        if let Scale::Log = scale {
            least = least.max(1.0);
            if high - low < 2.0 {
                (low, high) = (low.floor(), high.ceil());
            }
        }
        let power = libm::exp10(libm::log10(least).floor());
        let mut steps = [1.0, 2.0, 5.0].into_iter().map(|digit| digit * power);
        let step = steps.find(|&step| step >= least).unwrap_or(10.0 * power);
        let room = 0.03 * (high - low);
        Self {
            scale,
            low: low - room,
            high: high + room,
            step,
        }
    }

    /// How far along the axis `value` is, from 0 to 1.
    pub fn fraction(&self, value: f64) -> f64 {
        (value - self.low) / (self.high - self.low)
    }

    /// The [`fraction`](Self::fraction) and the label of each tick.
    pub fn ticks(&self) -> Vec<(f64, String)> {
        let (first, last) = (
            (self.low / self.step).ceil(),
            (self.high / self.step).floor(),
        );
        let tick = |count: i64| {
            let value = count as f64 * self.step;
            let label = match self.scale {
                Scale::Linear => number(value, 12),
                Scale::Log if value.abs() > 3.0 => format!("1e{value:.0}"),
                Scale::Log => number(libm::exp10(value), 1),
            };
            (self.fraction(value), label)
        };
        (first as i64..=last as i64).map(tick).collect()
    }
}
