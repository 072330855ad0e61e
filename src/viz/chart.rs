//! Line charts.

use std::ops::RangeInclusive;

use super::Svg;
use super::axis::{Axis, Scale};
use super::canvas::{Canvas, Pixel, colour, text_width};
use super::labels::shorten;

const MAX_POINTS: usize = 2000;

/// Lines and points against two axes, which stretch to hold them all.
///
/// A line breaks where a point has no place: at NaN, past ±10³⁰⁰, or at 0 or less on a logarithmic
/// axis. A series of more than 2,000 points is thinned evenly. An empty name stays out of the legend.
///
/// ```
/// # use matchstick::viz::Chart;
/// let picture = Chart::new("A parabola and a secant", "x", "y")
///     .curve("x²", 0.0..=3.0, |x| x * x)
///     .dashed("secant", [(1.0, 1.0), (2.0, 4.0)])
///     .mark("(2, 4)", (2.0, 4.0))
///     .draw();
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Chart {
    title: String,
    labels: [String; 2],
    scales: [Scale; 2],
    size: [f64; 2],
    series: Vec<Series>,
}

#[derive(Clone, Debug)]
struct Series {
    name: String,
    style: Style,
    points: Vec<(f64, f64)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Style {
    Line,
    Dashed,
    Steps,
    Guide,
    Mark,
}

impl Chart {
    /// An empty chart with linear axes.
    pub fn new(title: &str, x_label: &str, y_label: &str) -> Self {
        Self {
            title: title.to_owned(),
            labels: [x_label, y_label].map(str::to_owned),
            scales: [Scale::Linear; 2],
            size: [540.0, 260.0],
            series: Vec::new(),
        }
    }

    /// Makes the x axis logarithmic.
    pub fn log_x(mut self) -> Self {
        self.scales[0] = Scale::Log;
        self
    }

    /// Makes the y axis logarithmic.
    pub fn log_y(mut self) -> Self {
        self.scales[1] = Scale::Log;
        self
    }

    /// Sets the size in pixels, each at least 100, of the part inside the axes. It starts as 540 by
    /// 260; two charts of 260 by 200 fit side by side on a page.
    pub fn size(mut self, width: u16, height: u16) -> Self {
        self.size = [width, height].map(|length| length.max(100).into());
        self
    }

    /// Adds a line through `points`, in the next colour.
    pub fn line(self, name: &str, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        self.with(name, Style::Line, points)
    }

    /// Adds the graph of `f`, from 201 evenly spaced values of x.
    pub fn curve(self, name: &str, xs: RangeInclusive<f64>, f: impl Fn(f64) -> f64) -> Self {
        let x = |step| xs.start() + (xs.end() - xs.start()) * f64::from(step) / 200.0;
        self.line(name, (0..=200).map(x).map(|x| (x, f(x))))
    }

    /// Adds a dashed line.
    pub fn dashed(self, name: &str, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        self.with(name, Style::Dashed, points)
    }

    /// Adds a line with a marker at each point.
    pub fn steps(self, name: &str, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        self.with(name, Style::Steps, points)
    }

    /// Adds a thin grey line with no name, such as a contour.
    pub fn guide(self, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        self.with("", Style::Guide, points)
    }

    /// Adds one point, with `label` beside it.
    pub fn mark(self, label: &str, point: (f64, f64)) -> Self {
        self.with(label, Style::Mark, [point])
    }

    fn with(
        mut self,
        name: &str,
        style: Style,
        points: impl IntoIterator<Item = (f64, f64)>,
    ) -> Self {
        let mut points: Vec<_> = points.into_iter().collect();
        if points.len() > MAX_POINTS {
            let kept = |i: usize| points[i * (points.len() - 1) / (MAX_POINTS - 1)];
            points = (0..MAX_POINTS).map(kept).collect();
        }
        self.series.push(Series {
            name: shorten(name, 40),
            style,
            points,
        });
        self
    }

    /// The finished picture.
    pub fn draw(&self) -> Svg {
        let [width, height] = self.size;
        let scaled =
            |&(x, y): &(f64, f64)| Some([self.scales[0].apply(x)?, self.scales[1].apply(y)?]);
        let axes = [(0, width / 55.0), (1, height / 30.0)].map(|(axis, room)| {
            let points = self.series.iter().flat_map(|series| &series.points);
            let values = points.filter_map(scaled).map(|point| point[axis]);
            Axis::holding(values, self.scales[axis], room.max(4.0))
        });
        let mut canvas = Canvas::default();
        let [left, top] = self.draw_axes(&mut canvas, &axes);
        let place = |[x, y]: [f64; 2]| {
            [
                left + width * axes[0].fraction(x),
                top + height * (1.0 - axes[1].fraction(y)),
            ]
        };

        let mut legend = [left, canvas.size()[1] + 14.0];
        let (mut coloured, mut marks, mut lines) = (0, Vec::new(), Vec::new());
        for Series {
            name,
            style,
            points,
        } in &self.series
        {
            let places: Vec<_> = points
                .iter()
                .map(|point| scaled(point).map(place))
                .collect();
            for run in places.split(Option::is_none).filter(|run| !run.is_empty()) {
                let run: Vec<Pixel> = run.iter().flatten().copied().collect();
                draw_run(&mut canvas, &run, *style, coloured);
                match style {
                    Style::Mark => marks.push((name, run[0])),
                    Style::Guide => {}
                    _ => lines.push(run),
                }
            }
            if matches!(style, Style::Guide | Style::Mark) {
                continue;
            }
            if !name.is_empty() {
                if legend[0] > left && legend[0] + 30.0 + text_width(name) > left + width {
                    legend = [left, legend[1] + 20.0];
                }
                let [x, y] = legend;
                draw_run(&mut canvas, &[[x, y], [x + 22.0, y]], *style, coloured);
                canvas.text([x + 30.0, y], "", name);
                legend[0] += 50.0 + text_width(name);
            }
            coloured += 1;
        }
        for (label, point) in marks {
            let inside = [[left, top - 10.0], [left + width, top + height]];
            let centre = clearest_place(point, text_width(label), inside, &lines);
            canvas.text(centre, "middle", label);
        }
        canvas.finish(&self.title)
    }

    /// Draws the title, ticks and labels, and returns the top left corner of the part inside.
    fn draw_axes(&self, canvas: &mut Canvas, [x_axis, y_axis]: &[Axis; 2]) -> Pixel {
        let ([width, height], y_ticks) = (self.size, y_axis.ticks());
        let widest = y_ticks
            .iter()
            .map(|(_, label)| text_width(label))
            .fold(0.0, f64::max);
        let (left, top) = (26.0 + widest, 26.0);
        let (right, bottom) = (left + width, top + height);
        for (fraction, label) in x_axis.ticks() {
            let x = left + fraction * width;
            canvas.line(&[[x, top], [x, bottom]], "grey faint");
            canvas.text([x, bottom + 12.0], "small middle grey", &label);
        }
        for (fraction, label) in y_ticks {
            let y = bottom - fraction * height;
            canvas.line(&[[left, y], [right, y]], "grey faint");
            canvas.text([left - 6.0, y], "small end grey", &label);
        }
        canvas.line(&[[left, top], [left, bottom], [right, bottom]], "grey");
        canvas.text([left, 8.0], "bold", &self.title);
        canvas.text(
            [left + width / 2.0, bottom + 30.0],
            "middle",
            &shorten(&self.labels[0], 60),
        );
        canvas.upright_text([10.0, top + height / 2.0], &self.labels[1]);
        [left, top]
    }
}

/// Draws an unbroken part of the `number`-th coloured series.
fn draw_run(canvas: &mut Canvas, run: &[Pixel], style: Style, number: usize) {
    let colour = colour(number);
    match style {
        Style::Mark => return canvas.markers(run, 0, ""),
        Style::Guide => return canvas.line(run, "grey faded"),
        Style::Line => canvas.line(run, &format!("thick {colour}")),
        Style::Dashed => canvas.line(run, &format!("thick dashed {colour}")),
        Style::Steps => canvas.line(run, colour),
    }
    if style == Style::Steps || run.len() == 1 {
        canvas.markers(run, number, colour);
    }
}

/// Where to centre a label for a point: of four places around it, the one that stays inside the
/// corners given and that `lines` cross least.
fn clearest_place([x, y]: Pixel, width: f64, inside: [Pixel; 2], lines: &[Vec<Pixel>]) -> Pixel {
    let half = [width / 2.0, 8.0];
    let clutter = |centre: &Pixel| {
        let fits = |i: usize| (inside[0][i] + half[i]..inside[1][i] - half[i]).contains(&centre[i]);
        let samples = lines
            .iter()
            .flat_map(|line| line.windows(2))
            .flat_map(|ends| {
                (0..50).map(|step| {
                    [0, 1].map(|i| ends[0][i] + (ends[1][i] - ends[0][i]) * f64::from(step) / 50.0)
                })
            });
        let hits = samples.filter(|point| (0..2).all(|i| (point[i] - centre[i]).abs() < half[i]));
        (!(fits(0) && fits(1)), hits.count())
    };
    let sides = [[1.0, -1.0], [-1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]];
    let places = sides.map(|[dx, dy]| [x + dx * (half[0] + 5.0), y + dy * 12.0]);
    places.into_iter().min_by_key(clutter).unwrap_or(places[0])
}
