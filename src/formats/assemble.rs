//! Sorts the draws of a file into objects and placements.
//!
//! What is repeated becomes an object in its own space, placed many times. All else is baked into
//! the model's space and placed at the origin: each chain as an object, and the rest as one more
//! or, in a game level, as one for each top node.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use glam::Affine3A;
use rustc_hash::{FxHashMap, FxHashSet};

use super::binding::{self, Skeleton, Stage, nearly_equal};
use super::error::{Fault, invalid, quoted};
use super::inputs::Inputs;
use super::level_names::{self, LevelName};
use super::limits;
use super::source::{AuthoredChain, Draw, Source};
use crate::mesh::{Aabb, Mesh, Model, Node, Object, Placement, Sphere};
use crate::settings::{Grouping, MAX_LEVELS};

/// Copies of an animated mesh are merged, so that each can move, up to this many triangles.
const MAX_COPIED_TRIANGLES: usize = 4_000_000;

/// What is placed as a whole: a chain, or a lone draw.
struct Unit {
    chain: Option<AuthoredChain>,
    node: Option<usize>,
    /// None is empty.
    levels: Vec<Vec<Draw>>,
    instances: Option<Rc<[Affine3A]>>,
}

pub fn assemble(mut source: Source, grouping: Grouping) -> Result<Model, Fault> {
    source.draws.retain(|draw| !draw.shape.mesh.triangles.is_empty() && draw.copies() > 0);
    limits::INSTANCES.check(source.draws.iter().map(Draw::copies).sum::<usize>())?;
    level_names::find_named_chains(&mut source);
    source.model.authored_triangles = count_authored_triangles(&source);
    leave_out_collision_hulls(&mut source);
    source.recall_far_nodes();

    let stage = Stage::new(&source);
    let Source { mut model, mut inputs, draws, chains, .. } = source;
    let units = gather_units(draws, chains, &stage, &mut inputs);
    let (repeated, single) = find_repetitions(units, &stage, &mut inputs);
    let stored = single.iter().chain(repeated.iter().map(|copies| &copies[0]));
    limits::TRIANGLES.check(stored.map(Unit::triangles).sum::<usize>())?;

    let (chains, lone): (Vec<_>, Vec<_>) =
        single.into_iter().partition(|unit| unit.chain.is_some());
    let lone: Vec<_> = lone.into_iter().flat_map(|unit| unit.levels).flatten().collect();
    let groups = match grouping {
        Grouping::Nodes => by_top_node(lone, &model.rig.nodes),
        Grouping::Auto | Grouping::Whole => BTreeMap::from([(None, lone)]),
    };
    for (top, draws) in groups.into_iter().filter(|(_, draws)| !draws.is_empty()) {
        let name = top.map(|top| model.rig.nodes[top].name.clone()).unwrap_or_default();
        let chain = Some(AuthoredChain { name, ..AuthoredChain::default() });
        let unit = Unit { chain, node: None, levels: vec![draws], instances: None };
        add_in_place(&mut model, unit, &stage, &mut inputs)?;
    }
    for unit in chains {
        add_in_place(&mut model, unit, &stage, &mut inputs)?;
    }
    for copies in repeated {
        add_repeated(&mut model, copies, &stage, &mut inputs)?;
    }

    (model.files, model.warnings) = inputs.into_files_and_warnings();
    if model.objects.is_empty() {
        return Err(Fault::NoTriangles(model.warnings));
    }
    check_extent(&model)?;
    make_names_unique(&mut model);
    Ok(model)
}

/// Nodes that hold everything, as exporters add them, do not count. Skins stay together.
fn by_top_node(draws: Vec<Draw>, nodes: &[Node]) -> BTreeMap<Option<usize>, Vec<Draw>> {
    let lineage = |draw: &Draw| -> Vec<_> {
        std::iter::successors(Some(draw.node), |&node| nodes[node].parent).collect()
    };
    let first = draws.first().map(lineage).unwrap_or_default();
    let shared = |draw| {
        lineage(draw).iter().rev().zip(first.iter().rev()).take_while(|(a, b)| a == b).count()
    };
    let depth = draws.iter().map(shared).min().unwrap_or(0);
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for draw in draws {
        let top = lineage(&draw).into_iter().rev().nth(depth).unwrap_or(draw.node);
        groups.entry(draw.skin.is_none().then_some(top)).or_default().push(draw);
    }
    groups
}

fn count_authored_triangles(source: &Source) -> u64 {
    let in_scene = |draw: &&Draw| {
        draw.level.is_none_or(|at| at.level == 0 || source.chains[at.chain].all_in_scene)
    };
    let triangles = |draw: &Draw| draw.shape.mesh.triangles.len() as u64 * draw.copies() as u64;
    source.draws.iter().filter(in_scene).map(triangles).sum()
}

/// Assets made for Unreal carry their collision shapes as meshes with these prefixes.
fn leave_out_collision_hulls(source: &mut Source) {
    let nodes = &source.model.rig.nodes;
    let is_hull = |draw: &Draw| {
        ["UCX_", "UBX_", "UCP_", "USP_"].iter().any(|&p| nodes[draw.node].name.starts_with(p))
    };
    let hulls = source.draws.iter().filter(|draw| is_hull(draw)).count();
    if hulls < source.draws.len() {
        source.draws.retain(|draw| !is_hull(draw));
        source.inputs.leave_out(hulls, "collision meshes named UCX_, UBX_, UCP_ or USP_");
    }
}

fn gather_units(
    draws: Vec<Draw>,
    chains: Vec<AuthoredChain>,
    stage: &Stage,
    inputs: &mut Inputs,
) -> Vec<Unit> {
    let mut units = Vec::new();
    let mut chain_draws: Vec<BTreeMap<usize, Vec<Draw>>> =
        chains.iter().map(|_| BTreeMap::new()).collect();
    for draw in draws {
        match draw.level {
            Some(at) => chain_draws[at.chain].entry(at.level).or_default().push(draw),
            None => units.push(Unit::new(None, Some(draw.node), vec![vec![draw]], stage)),
        }
    }
    for (mut chain, levels) in chains.into_iter().zip(chain_draws) {
        if levels.len() > MAX_LEVELS {
            inputs.warn(format_args!(
                "{} keeps only its first {MAX_LEVELS} levels",
                quoted(&chain.name)
            ));
        }
        // A level that draws nothing is dropped, with its numbers.
        for numbers in [&mut chain.screen_coverage, &mut chain.errors] {
            *numbers =
                levels.keys().take(MAX_LEVELS).map_while(|&i| numbers.get(i).copied()).collect();
        }
        if !levels.is_empty() {
            let (node, levels) = (chain.node, levels.into_values().take(MAX_LEVELS).collect());
            units.push(Unit::new(Some(chain), node, levels, stage));
        }
    }
    units
}

impl Unit {
    /// Instances that all its draws share become the unit's own.
    fn new(
        chain: Option<AuthoredChain>,
        node: Option<usize>,
        mut levels: Vec<Vec<Draw>>,
        stage: &Stage,
    ) -> Self {
        let place = node.map(|node| stage.model_from_node[node]);
        let instances = levels[0][0].instances.clone().filter(|first| {
            levels.iter().flatten().all(|draw| {
                draw.instances.as_ref() == Some(first)
                    && Some(stage.model_from_node[draw.node]) == place
            })
        });
        if instances.is_some() {
            levels.iter_mut().flatten().for_each(|draw| draw.instances = None);
        }
        Self { chain, node, levels, instances }
    }

    fn draws(&self) -> impl Iterator<Item = &Draw> {
        self.levels.iter().flatten()
    }

    fn triangles(&self) -> usize {
        self.draws().map(|draw| draw.shape.mesh.triangles.len() * draw.copies()).sum()
    }

    /// Where each draw is in the unit's own space, if it has one.
    fn layout(&self, stage: &Stage) -> Option<Vec<Affine3A>> {
        let model_from_unit = stage.model_from_node[self.node?];
        let unit_from_draw = |draw: &Draw| match stage.model_from_node[draw.node] {
            same if same == model_from_unit => Some(Affine3A::IDENTITY),
            other => Some(binding::inverse(model_from_unit)? * other),
        };
        self.draws().map(unit_from_draw).collect()
    }
}

/// Separates the sets of units that are copies of each other from the units that stand alone.
fn find_repetitions(
    units: Vec<Unit>,
    stage: &Stage,
    inputs: &mut Inputs,
) -> (Vec<Vec<Unit>>, Vec<Unit>) {
    let mut sets: Vec<Vec<Unit>> = Vec::new();
    let mut set_of = FxHashMap::default();
    for unit in units {
        let is_fixed = |draw: &Draw| draw.skin.is_some() || draw.instances.is_some();
        let layout =
            unit.layout(stage).filter(|_| unit.instances.is_some() || !unit.draws().any(is_fixed));
        let shapes =
            |level: &Vec<Draw>| level.iter().map(|d| Rc::as_ptr(&d.shape)).collect::<Vec<_>>();
        let set = layout.map_or(sets.len(), |layout| {
            let key: Vec<_> = unit.levels.iter().map(shapes).collect();
            let (set, first) = set_of.entry(key).or_insert((sets.len(), layout.clone()));
            if first.iter().zip(layout).all(|(&a, b)| nearly_equal(a, b)) {
                *set
            } else {
                sets.len()
            }
        });
        if set == sets.len() {
            sets.push(Vec::new());
        }
        sets[set].push(unit);
    }

    let (mut repeated, mut single) = (Vec::new(), Vec::new());
    for copies in sets {
        let deforms = copies.iter().flat_map(Unit::draws).any(|draw| {
            draw.skin.is_some()
                || stage.moves[draw.node]
                || !draw.shape.mesh.vertices.blend_shapes.is_empty()
        });
        let is_heavy = copies.len() * copies[0].triangles() > MAX_COPIED_TRIANGLES;
        if copies.iter().any(|unit| unit.instances.is_some())
            || (copies.len() > 1 && (!deforms || is_heavy))
        {
            if deforms {
                let name = quoted(&copies[0].levels[0][0].shape.name);
                inputs
                    .warn(format_args!("the instances of mesh {name} are not animated one by one"));
            }
            repeated.push(copies);
        } else {
            single.extend(copies);
        }
    }
    (repeated, single)
}

fn add_in_place(
    model: &mut Model,
    unit: Unit,
    stage: &Stage,
    inputs: &mut Inputs,
) -> Result<(), Fault> {
    let mut skeleton = Skeleton::default();
    let levels =
        unit.levels.into_iter().map(|draws| merge(draws, |draw| stage.bake(draw, &mut skeleton)));
    let levels = levels.collect::<Result<_, _>>()?;
    let object = finish_object(levels, unit.chain.unwrap_or_default(), Affine3A::IDENTITY, inputs);
    let model_from_object = Affine3A::IDENTITY;
    model.placements.push(Placement { object: model.objects.len(), model_from_object, node: None });
    model.objects.push(Object { joints: skeleton.joints, ..object });
    Ok(())
}

fn add_repeated(
    model: &mut Model,
    mut copies: Vec<Unit>,
    stage: &Stage,
    inputs: &mut Inputs,
) -> Result<(), Fault> {
    let (object, first_placement) = (model.objects.len(), model.placements.len());
    for Unit { node, instances, .. } in &copies {
        let model_from_node = node.map_or(Affine3A::IDENTITY, |node| stage.model_from_node[node]);
        let placed = |&instance| Placement {
            object,
            model_from_object: model_from_node * instance,
            node: *node,
        };
        model
            .placements
            .extend(instances.as_deref().unwrap_or(&[Affine3A::IDENTITY]).iter().map(placed));
    }
    let unit = copies.swap_remove(0);
    drop(copies);

    let first = &unit.levels[0][0];
    let names = [&first.shape.name, &model.rig.nodes[first.node].name];
    let name = names.into_iter().find(|name| !name.is_empty()).cloned().unwrap_or_default();
    let mut layout = unit.layout(stage).unwrap_or_default().into_iter();
    let chain = match (unit.chain, LevelName::parse(&name)) {
        (Some(chain), Some(level)) => AuthoredChain { name: level.chain, ..chain },
        (chain, _) => chain.unwrap_or(AuthoredChain { name, ..AuthoredChain::default() }),
    };
    let mut rigid = |draw| {
        let mut mesh = binding::place(draw, layout.next().unwrap_or_default());
        mesh.vertices.influence_sets.clear();
        Ok(mesh)
    };
    let levels =
        unit.levels.into_iter().map(|draws| merge(draws, &mut rigid)).collect::<Result<_, _>>()?;
    let model_from_object = model.placements[first_placement].model_from_object;
    model.objects.push(finish_object(levels, chain, model_from_object, inputs));
    Ok(())
}

fn merge(draws: Vec<Draw>, bake: impl FnMut(Draw) -> Result<Mesh, Fault>) -> Result<Mesh, Fault> {
    let vertices: usize = draws.iter().map(|d| d.shape.mesh.vertices.len() * d.copies()).sum();
    let shapes: usize = draws.iter().map(|d| d.shape.mesh.vertices.blend_shapes.len()).sum();
    limits::VERTICES.check(vertices)?;
    limits::MORPH_OFFSETS.check(vertices.saturating_mul(shapes))?;
    let mut meshes = draws.into_iter().map(bake);
    let mut merged = meshes.next().transpose()?.unwrap_or_default();
    for mesh in meshes {
        merged.append(&mesh?);
    }
    Ok(merged)
}

fn finish_object(
    mut levels: Vec<Mesh>,
    chain: AuthoredChain,
    model_from_object: Affine3A,
    inputs: &mut Inputs,
) -> Object {
    let AuthoredChain { name, mut screen_coverage, distances, mut errors, .. } = chain;
    if let Some((finest, coarse)) = levels.split_first_mut() {
        for level in coarse {
            if superimpose(level, finest) {
                inputs.warn(format_args!(
                    "levels of {} stand apart, and are moved onto level 0",
                    quoted(&name)
                ));
            }
        }
    }
    if !distances.is_empty() {
        // As Unity has it: the longest side's share of the height of a 60° view.
        let bounds = Aabb::of(levels[0].vertices.positions.iter().copied());
        let size = bounds.transformed(model_from_object).size().max_element();
        screen_coverage =
            distances.iter().map(|d| size / (2.0 * d * 30f32.to_radians().tan())).collect();
    }
    if !screen_coverage.is_empty() {
        // With no lower limit, the last level is drawn at any size.
        screen_coverage.push(0.0);
        screen_coverage.truncate(levels.len());
        let is_usable = screen_coverage.len() == levels.len()
            && screen_coverage.is_sorted_by(|a, b| a >= b)
            && screen_coverage.iter().all(|coverage| (0.0..f32::INFINITY).contains(coverage));
        if !is_usable {
            inputs.warn(format_args!(
                "the switch points of {} are ignored: they do not fall level by level",
                quoted(&name)
            ));
            screen_coverage.clear();
        }
    }
    errors.retain(|error| (0.0..f32::INFINITY).contains(error));
    let level_errors = if errors.len() == levels.len() { errors } else { Vec::new() };
    let levels = levels.into_iter().map(Arc::new).collect();
    Object { name, levels, screen_coverage, level_errors, ..Object::default() }
}

/// Artists lay levels out side by side to compare them. Returns whether this one was.
fn superimpose(level: &mut Mesh, finest: &Mesh) -> bool {
    let [own, home] =
        [&*level, finest].map(|mesh| Aabb::of(mesh.vertices.positions.iter().copied()));
    let offset = home.center() - own.center();
    let gap = (offset.abs() - (own.size() + home.size()) / 2.0).max_element();
    let is_apart = gap > 0.01 * home.size().length() && level.vertices.influence_sets.is_empty();
    if is_apart {
        level.transform(Affine3A::from_translation(offset));
    }
    is_apart
}

fn check_extent(model: &Model) -> Result<(), Fault> {
    let is_sound = |reach: f32| reach <= limits::LARGEST_COORDINATE;
    let points = |object: &Object| {
        let all = object.levels.iter().flat_map(|mesh| mesh.vertices.positions.iter().copied());
        all.clone().all(|point| point.is_finite()).then(|| Sphere::of(all))
    };
    let spheres: Vec<_> = model.objects.iter().map(points).collect();
    let fits = |sphere: Sphere| is_sound(sphere.center.length() + sphere.radius);
    for Placement { object, model_from_object, .. } in &model.placements {
        if !spheres[*object]
            .is_some_and(|own| fits(own) && fits(own.transformed(*model_from_object)))
        {
            let limit = limits::LARGEST_COORDINATE;
            return Err(invalid!(
                "it has a position that is NaN, or past the limit of {limit:e} units from the origin"
            ));
        }
    }
    Ok(())
}

fn make_names_unique(model: &mut Model) {
    let (mut taken, mut uses) = (FxHashSet::default(), FxHashMap::default());
    for object in &mut model.objects {
        let base = if object.name.is_empty() { model.name.clone() } else { object.name.clone() };
        let count = uses.entry(base.clone()).or_insert(1);
        object.name = base.clone();
        while !taken.insert(object.name.clone()) {
            *count += 1;
            object.name = format!("{base}_{count}");
        }
    }
}
