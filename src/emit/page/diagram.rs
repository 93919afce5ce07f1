//! Boxes and arrows, placed by dagre. The template draws them as SVG.

use std::collections::BTreeMap;

use dagre::graph::GraphOptions;
use dagre::layout::types::LabelPos;
use dagre::{EdgeLabel, GraphLabel, LayoutOptions, NodeLabel, Point, RankDir};
use serde::Serialize;

/// More boxes than this are neither quick to place nor easy to read, so they are drawn in parts.
pub const MOST_BOXES: usize = 40;
/// The boxes of other parts that one part repeats, to show where its arrows come from.
const MOST_REPEATED: usize = 8;
/// What fits beside the page's list without scrolling.
const ROOM: u32 = 1100;
const BOX_HEIGHT: f64 = 48.0;
const MOST_LETTERS: usize = 40;

#[derive(Clone, Default, Serialize)]
pub struct Shape {
    pub name: String,
    pub caption: String,
    /// Its classes in the style sheet.
    pub class: String,
    pub to: Option<String>,
}

impl Shape {
    pub fn new(name: impl Into<String>, caption: impl Into<String>, class: &str, to: Option<String>) -> Self {
        Self { name: name.into(), caption: caption.into(), class: class.into(), to }
    }
}

/// Its ends are positions among the shapes.
#[derive(Clone, Default)]
pub struct Arrow {
    pub from: usize,
    pub to: usize,
    pub label: String,
    pub class: &'static str,
}

impl Arrow {
    pub fn plain(from: usize, to: usize) -> Self {
        Self { from, to, ..Self::default() }
    }
}

#[derive(Serialize)]
pub struct Diagram {
    width: u32,
    height: u32,
    boxes: Vec<PlacedShape>,
    arrows: Vec<PlacedArrow>,
}

#[derive(Serialize)]
struct PlacedShape {
    shape: Shape,
    /// The name and the caption, cut to fit.
    lines: [String; 2],
    x: i32,
    y: i32,
    width: u32,
}

#[derive(Serialize)]
struct PlacedArrow {
    path: String,
    class: &'static str,
    label: String,
    x: i32,
    y: i32,
}

pub fn draw_in_parts(shapes: &[Shape], arrows: &[Arrow]) -> Vec<Diagram> {
    let part = |(number, own): (usize, &[Shape])| {
        let range = number * MOST_BOXES..number * MOST_BOXES + own.len();
        let (mut boxes, mut repeated, mut kept) = (own.to_vec(), BTreeMap::new(), BTreeMap::new());
        for (at, arrow) in arrows.iter().enumerate().filter(|(_, arrow)| range.contains(&arrow.to)) {
            let to = arrow.to - range.start;
            if range.contains(&arrow.from) {
                kept.insert((Some(at), to), Arrow { from: arrow.from - range.start, to, ..arrow.clone() });
                continue;
            }
            // Past the limit, one box stands for all the rest, with one arrow to each box that they lead to.
            let source = (repeated.len() < MOST_REPEATED || repeated.contains_key(&Some(arrow.from))).then_some(arrow.from);
            let from = *repeated.entry(source).or_insert_with(|| {
                let name = source.map_or("Others", |source| &shapes[source].name);
                boxes.push(Shape::new(name, "in another part", "more", None));
                boxes.len() - 1
            });
            let style = source.map(|_| arrow.clone()).unwrap_or_default();
            kept.insert((source.map(|_| at), to), Arrow { from, to, ..style });
        }
        draw(&boxes, &kept.into_values().collect::<Vec<_>>())
    };
    shapes.chunks(MOST_BOXES).enumerate().map(part).collect()
}

/// From left to right if that fits, and otherwise whichever way is narrower.
pub fn draw(shapes: &[Shape], arrows: &[Arrow]) -> Diagram {
    let across = place(shapes, arrows, RankDir::LR);
    match across.width <= ROOM {
        true => across,
        false => std::cmp::min_by_key(across, place(shapes, arrows, RankDir::TB), |diagram| diagram.width),
    }
}

fn place(shapes: &[Shape], arrows: &[Arrow], rankdir: RankDir) -> Diagram {
    let mut graph = dagre::graph::Graph::with_options(GraphOptions { directed: true, multigraph: true, compound: false });
    for (at, shape) in shapes.iter().enumerate() {
        let width = text_width(&cut(&shape.name), 13.0).max(text_width(&cut(&shape.caption), 11.0)).max(72.0) + 28.0;
        graph.set_node(at.to_string(), Some(NodeLabel { width, height: BOX_HEIGHT, ..NodeLabel::default() }));
    }
    for (at, arrow) in arrows.iter().enumerate() {
        let (width, height) = if arrow.label.is_empty() { (0.0, 0.0) } else { (text_width(&cut(&arrow.label), 11.0), 16.0) };
        let label = EdgeLabel { width, height, labelpos: LabelPos::Center, ..EdgeLabel::default() };
        graph.set_edge(arrow.from.to_string(), arrow.to.to_string(), Some(label), Some(&at.to_string()));
    }
    let spacing = LayoutOptions { nodesep: 18.0, edgesep: 14.0, ranksep: 60.0, marginx: 8.0, marginy: 8.0, ..Default::default() };
    dagre::layout(&mut graph, Some(LayoutOptions { rankdir, ..spacing }));

    let mut nodes: Vec<Frame> = (0..shapes.len()).map(|at| Frame::of(graph.node(&at.to_string()))).collect();
    let is_across = rankdir == RankDir::LR;
    if is_across {
        even_columns(&mut nodes);
    }
    let placed_shape = |(shape, node): (&Shape, &Frame)| {
        let (x, y) = ((node.x - node.width / 2.0) as i32, (node.y - BOX_HEIGHT / 2.0) as i32);
        PlacedShape { shape: shape.clone(), lines: [cut(&shape.name), cut(&shape.caption)], x, y, width: node.width as u32 }
    };
    let placed_arrow = |(at, arrow): (usize, &Arrow)| {
        let edge = graph.edge(&arrow.from.to_string(), &arrow.to.to_string(), Some(&at.to_string()))?;
        let bends = edge.points.get(1..edge.points.len().checked_sub(1)?)?;
        let (start, end) = (nodes[arrow.from].side(bends.first()?, is_across), nodes[arrow.to].side(bends.last()?, is_across));
        // dagre bends every arrow once for its label, even if it has none.
        let bends = if bends.len() == 1 && arrow.label.is_empty() { &[] } else { bends };
        let path = curve(&[&[start], bends, &[end]].concat(), is_across);
        let [x, y] = [edge.x, edge.y].map(|place| place.unwrap_or_default() as i32);
        Some(PlacedArrow { path, class: arrow.class, label: cut(&arrow.label), x, y })
    };
    let (width, height) = graph.graph_label::<GraphLabel>().map_or((0, 0), |whole| (whole.width as u32, whole.height as u32));
    let boxes = shapes.iter().zip(&nodes).map(placed_shape).collect();
    Diagram { width, height, boxes, arrows: arrows.iter().enumerate().filter_map(placed_arrow).collect() }
}

/// A box's centre and width.
#[derive(Clone, Copy, Default)]
struct Frame {
    x: f64,
    y: f64,
    width: f64,
}

impl Frame {
    fn of(node: Option<&NodeLabel>) -> Self {
        node.and_then(|node| Some(Self { x: node.x?, y: node.y?, width: node.width })).unwrap_or_default()
    }

    /// The middle of the side that faces a point.
    fn side(self, facing: &Point, is_across: bool) -> Point {
        match is_across {
            true => Point::new(self.x + (self.width / 2.0).copysign(facing.x - self.x), self.y),
            false => Point::new(self.x, self.y + (BOX_HEIGHT / 2.0).copysign(facing.y - self.y)),
        }
    }
}

/// Makes each box as wide as the widest in its column, for which dagre has left room.
fn even_columns(nodes: &mut [Frame]) {
    for at in 0..nodes.len() {
        let column = nodes.iter().filter(|other| (other.x - nodes[at].x).abs() < 1.0);
        nodes[at].width = column.map(|other| other.width).fold(0.0, f64::max);
    }
}

/// An SVG path that passes through each point in the diagram's direction.
fn curve(points: &[Point], is_across: bool) -> String {
    let bend = |pair: &[Point]| {
        let (Point { x: x0, y: y0 }, Point { x, y }) = (&pair[0], &pair[1]);
        match is_across {
            true => format!("C{0:.0} {y0:.0} {0:.0} {y:.0} {x:.0} {y:.0}", x0.midpoint(*x)),
            false => format!("C{x0:.0} {0:.0} {x:.0} {0:.0} {x:.0} {y:.0}", y0.midpoint(*y)),
        }
    };
    format!("M{:.0} {:.0}{}", points[0].x, points[0].y, points.windows(2).map(bend).collect::<String>())
}

fn cut(text: &str) -> String {
    match text.char_indices().nth(MOST_LETTERS) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}

/// A generous guess, since the font is the reader's.
fn text_width(text: &str, font_size: f64) -> f64 {
    let in_ems = |letter: char| match letter {
        'm' | 'w' | 'M' | 'W' | '@' | '\u{1100}'.. => 1.05,
        'i' | 'j' | 'l' | 'I' | '.' | ',' | ' ' => 0.38,
        _ if letter.is_uppercase() => 0.78,
        _ => 0.64,
    };
    (text.chars().map(in_ems).sum::<f64>() * font_size).ceil()
}
