//! Searches through graphs, walls and lists.

use super::{ROUNDING, Setting, total};
use crate::Outcome;

/// Each node's neighbours. Their numbers differ, and some nodes have none.
struct Graph(Vec<Vec<i32>>);

impl Graph {
    fn random(setting: &mut Setting, nodes: usize) -> Graph {
        Graph(setting.many(nodes, |random| {
            let degree = random.usize(..5).pow(2);
            (0..degree).map(|_| random.i32(0..nodes as i32)).collect()
        }))
    }

    fn degrees(&self) -> Vec<i32> {
        self.0.iter().map(|list| list.len() as i32).collect()
    }

    fn first_edges(&self) -> Vec<i32> {
        let degrees = self.degrees();
        (0..degrees.len())
            .map(|node| degrees[..node].iter().sum())
            .collect()
    }

    fn neighbours(&self, node: usize) -> impl Iterator<Item = usize> {
        self.0[node].iter().map(|&neighbour| neighbour as usize)
    }
}

pub fn bfs(setting: &mut Setting) -> Outcome {
    let grid = setting.shape.line();
    let [nodes] = grid.extents();
    let graph = Graph::random(setting, nodes);
    let frontier = setting.many(nodes, |random| i8::from(random.u8(..6) == 0));
    let visited = setting.many(nodes, |random| i8::from(random.bool()));
    let launch = setting.launch(&grid).arg("nodes", nodes).arg("level", 4);
    let launch = launch.buffer("first_edge", &graph.first_edges());
    let launch = launch
        .buffer("degree", &graph.degrees())
        .buffer("edges", &graph.0.concat());
    let launch = launch
        .buffer("frontier", &frontier)
        .buffer("visited", &visited);
    let results = launch
        .output::<i8>("next_frontier", nodes)
        .output::<i32>("cost", nodes)
        .run()?;

    let is_reached = |&node: &usize| {
        let mut sources = grid.items().filter(|&source| frontier[source] == 1);
        visited[node] == 0 && sources.any(|source| graph.0[source].contains(&(node as i32)))
    };
    let reached: Vec<_> = (0..nodes).filter(is_reached).collect();
    results.expect("next_frontier", reached.iter().map(|&node| (node, 1_i8)))?;
    results.expect("cost", reached.iter().map(|&node| (node, 5)))
}

pub fn pagerank(setting: &mut Setting) -> Outcome {
    let grid = setting.shape.line();
    let [pages] = grid.extents();
    let graph = Graph::random(setting, pages);
    let links_out = setting.many(pages, |random| random.i32(1..9));
    let rank = setting.floats(pages, 0.0..2.0);
    let launch = setting
        .launch(&grid)
        .arg("pages", pages)
        .arg("damping", 0.75);
    let launch = launch.buffer("first_link", &graph.first_edges());
    let launch = launch
        .buffer("links_in", &graph.degrees())
        .buffer("sources", &graph.0.concat());
    let launch = launch.buffer("links_out", &links_out).buffer("rank", &rank);
    let results = launch.output::<f32>("new_rank", pages).run()?;

    let share = |source: usize| rank[source] / links_out[source] as f32;
    let ranked = |page| (page, 0.25 + 0.75 * total(graph.neighbours(page).map(share)));
    results
        .within(ROUNDING)
        .expect("new_rank", grid.items().map(ranked))
}

pub fn pathfinder(setting: &mut Setting) -> Outcome {
    let grid = setting.shape.line().with_local_size();
    let (width, rows) = (grid.axes[0].local, grid.axes[0].local / 5);
    // The last group reaches past the wall.
    let cols = grid.axes[0].global / width * (width - 2 * rows) - 3;
    let [wall, mut costs] =
        [rows * cols, cols].map(|n| setting.many(n, |random| random.i32(0..10)));
    let launch = setting.launch(&grid).arg("cols", cols).arg("rows", rows);
    let launch = launch
        .local("previous", 4 * width)
        .local("current", 4 * width);
    let launch = launch.buffer("wall", &wall).buffer("above", &costs);
    let results = launch.output::<i32>("below", cols).run()?;

    for row in wall.chunks(cols) {
        let cheapest = |x: usize| costs[x.saturating_sub(1)..cols.min(x + 2)].iter().min();
        costs = (0..cols)
            .filter_map(|x| Some(row[x] + cheapest(x)?))
            .collect();
    }
    results.expect("below", costs.into_iter().enumerate())
}

pub fn nearest(setting: &mut Setting) -> Outcome {
    let grid = setting.shape.line();
    let [count] = grid.extents();
    let places = setting.floats(2 * count, -90.0..90.0);
    let launch = setting.launch(&grid).arg("count", count);
    let launch = launch.arg("latitude", 30).arg("longitude", -60);
    let results = launch
        .buffer("places", &places)
        .output::<f32>("distances", count)
        .run()?;
    let distance = |i: usize| (i, (places[2 * i] - 30.0).hypot(places[2 * i + 1] + 60.0));
    results
        .within(ROUNDING)
        .expect("distances", grid.items().map(distance))
}

pub fn few_active_lanes(setting: &mut Setting) -> Outcome {
    let grid = setting.shape.exact();
    let nodes = grid.items().len();
    // The links lead to nodes with no work-item, so that the order of work-items is of no account.
    let mut graph = Graph::random(setting, nodes);
    (graph.0.iter_mut().flatten()).for_each(|other| *other += nodes as i32);
    let [mut awake, done] = [nodes, 2 * nodes].map(|count| setting.bytes(count));
    awake[0] = 0;
    let launch = setting.launch(&grid).buffer("awake", &awake);
    let launch = launch
        .buffer("start", &graph.first_edges())
        .buffer("length", &graph.degrees());
    let launch = launch
        .buffer("link", &graph.0.concat())
        .buffer("done", &done);
    let launch = launch
        .buffer("level", &vec![6; nodes])
        .output::<i32>("depth", 2 * nodes);
    let results = launch.output::<u8>("next", 2 * nodes).run()?;

    let active = || grid.items().filter(|&node| awake[node] < 32);
    let reached =
        || (active().flat_map(|node| graph.neighbours(node))).filter(|&other| done[other] < 128);
    results.expect("awake", active().map(|node| (node, 255_u8)))?;
    results.expect("next", reached().map(|node| (node, 1_u8)))?;
    results.expect("depth", reached().map(|node| (node, 7)))
}

pub fn small_table_search(setting: &mut Setting) -> Outcome {
    let (grid, n) = (setting.shape.groups_of(&[64]), 40);
    let items = grid.items().len();
    let [x, y, mut edges] = [items, n, 17].map(|count| setting.floats(count, 0.0..1.0));
    edges.sort_by(f32::total_cmp);
    let launch = setting.launch(&grid).arg("n", n).buffer("edges", &edges);
    let launch = launch.buffer("x", &x).buffer("y", &y);
    let results = launch.output::<u32>("out", 16 * items).run()?;

    let mut counts = vec![0_u32; 16 * items];
    for item in grid.items() {
        for y in &y {
            let bin = edges[1..16]
                .iter()
                .filter(|&&edge| edge <= x[item] * y)
                .count();
            counts[bin * items + item] += 1;
        }
    }
    results.expect("out", counts.into_iter().enumerate())
}
