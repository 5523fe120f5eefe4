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

use super::binding::{self, NodeTransforms, Skeleton, nearly_equal};
use super::error::{Fault, invalid, quoted};
use super::inputs::Inputs;
use super::level_names::{self, LevelName};
use super::source::{AuthoredChain, Draw, SourceFile};
use super::{helper_names, limits};
use crate::diagnostic::{Code, Diagnostic};
use crate::mesh::{Aabb, Mesh, Model, Node, Object, Placement, Sphere};
use crate::settings::{Grouping, MAX_LEVELS};

/// Copies of an animated mesh are merged, so that each can move, up to this many triangles.
const MAX_COPIED_TRIANGLES: usize = 4_000_000;

/// The draws that are placed as a whole: an authored chain, or a lone draw.
struct DrawGroup {
    chain: Option<AuthoredChain>,
    node: Option<usize>,
    /// The draws of each level. No level is empty.
    levels: Vec<Vec<Draw>>,
    instances: Option<Rc<[Affine3A]>>,
}

pub fn assemble(mut source: SourceFile, grouping: Grouping) -> Result<Model, Fault> {
    source.draws.retain(|draw| !draw.geometry.mesh.triangles.is_empty() && draw.copies() > 0);
    limits::INSTANCES.check(source.draws.iter().map(Draw::copies).sum::<usize>())?;
    source.model.authored_triangles = count_authored_triangles(&source);
    helper_names::set_helpers_aside(&mut source)?;
    level_names::find_named_chains(&mut source);
    source.recenter_far_nodes();

    let transforms = NodeTransforms::new(&source);
    let SourceFile { mut model, mut inputs, draws, chains, .. } = source;
    let groups = group_draws(draws, chains, &transforms, &mut inputs);
    let (repeated, single) = find_copies(groups, &transforms, &mut inputs);
    let stored = single.iter().chain(repeated.iter().map(|copies| &copies[0]));
    limits::TRIANGLES.check(stored.map(DrawGroup::triangles).sum::<usize>())?;

    let (chains, lone): (Vec<_>, Vec<_>) =
        single.into_iter().partition(|group| group.chain.is_some());
    let lone: Vec<_> = lone.into_iter().flat_map(|group| group.levels).flatten().collect();
    let by_node = match grouping {
        Grouping::Nodes => by_top_node(lone, &model.rig.nodes),
        Grouping::Auto | Grouping::Whole => BTreeMap::from([(None, lone)]),
    };
    for (top, draws) in by_node.into_iter().filter(|(_, draws)| !draws.is_empty()) {
        let name = top.map(|top| model.rig.nodes[top].name.clone()).unwrap_or_default();
        let chain = Some(AuthoredChain { name, ..AuthoredChain::default() });
        let group = DrawGroup { chain, node: None, levels: vec![draws], instances: None };
        add_in_place(&mut model, group, &transforms, &mut inputs)?;
    }
    for group in chains {
        add_in_place(&mut model, group, &transforms, &mut inputs)?;
    }
    for copies in repeated {
        add_repeated(&mut model, copies, &transforms, &mut inputs)?;
    }

    (model.files, model.diagnostics) = inputs.into_files_and_diagnostics();
    if model.objects.is_empty() {
        return Err(Fault::NoTriangles(model.diagnostics));
    }
    check_extent(&model)?;
    make_names_unique(&mut model);
    Ok(model)
}

/// Groups draws by their top-level node, ignoring the wrapper nodes that exporters put above
/// everything. All skinned draws form one group.
fn by_top_node(draws: Vec<Draw>, nodes: &[Node]) -> BTreeMap<Option<usize>, Vec<Draw>> {
    let ancestors = |draw: &Draw| -> Vec<_> {
        std::iter::successors(Some(draw.node), |&node| nodes[node].parent).collect()
    };
    let first = draws.first().map(ancestors).unwrap_or_default();
    let shared = |draw| {
        ancestors(draw).iter().rev().zip(first.iter().rev()).take_while(|(a, b)| a == b).count()
    };
    let depth = draws.iter().map(shared).min().unwrap_or(0);
    let mut by_node = BTreeMap::<_, Vec<_>>::new();
    for draw in draws {
        let top = ancestors(&draw).into_iter().rev().nth(depth).unwrap_or(draw.node);
        by_node.entry(draw.skin.is_none().then_some(top)).or_default().push(draw);
    }
    by_node
}

fn count_authored_triangles(source: &SourceFile) -> u64 {
    let in_scene = |draw: &&Draw| {
        draw.level.is_none_or(|at| at.level == 0 || source.chains[at.chain].all_in_scene)
    };
    let triangles = |draw: &Draw| draw.geometry.mesh.triangles.len() as u64 * draw.copies() as u64;
    source.draws.iter().filter(in_scene).map(triangles).sum()
}

fn group_draws(
    draws: Vec<Draw>,
    chains: Vec<AuthoredChain>,
    transforms: &NodeTransforms,
    inputs: &mut Inputs,
) -> Vec<DrawGroup> {
    let mut groups = Vec::new();
    let mut chain_draws: Vec<BTreeMap<usize, Vec<Draw>>> =
        chains.iter().map(|_| BTreeMap::new()).collect();
    for draw in draws {
        match draw.level {
            Some(at) => chain_draws[at.chain].entry(at.level).or_default().push(draw),
            None => {
                groups.push(DrawGroup::new(None, Some(draw.node), vec![vec![draw]], transforms))
            }
        }
    }
    for (mut chain, levels) in chains.into_iter().zip(chain_draws) {
        if levels.len() > MAX_LEVELS {
            let message =
                format!("{} keeps only its first {MAX_LEVELS} levels", quoted(&chain.name));
            inputs.record(Diagnostic::new(Code::TooManyLevels, message).object(&chain.name));
        }
        // A level that draws nothing is dropped, with its coverage and its error.
        for numbers in [&mut chain.screen_coverage, &mut chain.errors] {
            *numbers =
                levels.keys().take(MAX_LEVELS).map_while(|&i| numbers.get(i).copied()).collect();
        }
        if !levels.is_empty() {
            let node = chain.node;
            let levels = levels.into_values().take(MAX_LEVELS).collect();
            groups.push(DrawGroup::new(Some(chain), node, levels, transforms));
        }
    }
    groups
}

impl DrawGroup {
    /// Groups draws. Instance transforms that all the draws share are moved to the group.
    fn new(
        chain: Option<AuthoredChain>,
        node: Option<usize>,
        mut levels: Vec<Vec<Draw>>,
        transforms: &NodeTransforms,
    ) -> Self {
        let place = node.map(|node| transforms.model_from_node[node]);
        let instances = levels[0][0].instances.clone().filter(|first| {
            levels.iter().flatten().all(|draw| {
                draw.instances.as_ref() == Some(first)
                    && Some(transforms.model_from_node[draw.node]) == place
            })
        });
        if instances.is_some() {
            for draw in levels.iter_mut().flatten() {
                draw.instances = None;
            }
        }
        Self { chain, node, levels, instances }
    }

    fn draws(&self) -> impl Iterator<Item = &Draw> {
        self.levels.iter().flatten()
    }

    fn triangles(&self) -> usize {
        self.draws().map(|draw| draw.geometry.mesh.triangles.len() * draw.copies()).sum()
    }

    /// Each draw's transform relative to the group's node, if the group has a node and it is
    /// invertible.
    fn layout(&self, transforms: &NodeTransforms) -> Option<Vec<Affine3A>> {
        let model_from_group = transforms.model_from_node[self.node?];
        let group_from_draw = |draw: &Draw| match transforms.model_from_node[draw.node] {
            same if same == model_from_group => Some(Affine3A::IDENTITY),
            other => Some(binding::inverse(model_from_group)? * other),
        };
        self.draws().map(group_from_draw).collect()
    }
}

/// Returns the sets of groups that are copies of each other, and the groups that stand alone.
fn find_copies(
    groups: Vec<DrawGroup>,
    transforms: &NodeTransforms,
    inputs: &mut Inputs,
) -> (Vec<Vec<DrawGroup>>, Vec<DrawGroup>) {
    let mut sets: Vec<Vec<DrawGroup>> = Vec::new();
    let mut set_of = FxHashMap::default();
    for group in groups {
        let is_fixed = |draw: &Draw| draw.skin.is_some() || draw.instances.is_some();
        let layout = group
            .layout(transforms)
            .filter(|_| group.instances.is_some() || !group.draws().any(is_fixed));
        let geometries =
            |level: &Vec<Draw>| level.iter().map(|d| Rc::as_ptr(&d.geometry)).collect::<Vec<_>>();
        let set = layout.map_or(sets.len(), |layout| {
            let key: Vec<_> = group.levels.iter().map(geometries).collect();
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
        sets[set].push(group);
    }

    let mut repeated = Vec::new();
    let mut single = Vec::new();
    for copies in sets {
        let deforms = copies.iter().flat_map(DrawGroup::draws).any(|draw| {
            draw.skin.is_some()
                || transforms.moves[draw.node]
                || !draw.geometry.mesh.vertices.blend_shapes.is_empty()
        });
        let is_heavy = copies.len() * copies[0].triangles() > MAX_COPIED_TRIANGLES;
        if copies.iter().any(|group| group.instances.is_some())
            || (copies.len() > 1 && (!deforms || is_heavy))
        {
            if deforms {
                let name = quoted(&copies[0].levels[0][0].geometry.name);
                inputs.warn(
                    Code::UnanimatedInstances,
                    format_args!("the instances of mesh {name} are not animated one by one"),
                );
            }
            repeated.push(copies);
        } else {
            single.extend(copies);
        }
    }
    (repeated, single)
}

/// Adds an object that is baked into the model's space and placed once, at the origin.
fn add_in_place(
    model: &mut Model,
    group: DrawGroup,
    transforms: &NodeTransforms,
    inputs: &mut Inputs,
) -> Result<(), Fault> {
    let mut skeleton = Skeleton::default();
    let levels = group
        .levels
        .into_iter()
        .map(|draws| merge(draws, |draw| transforms.bake(draw, &mut skeleton)));
    let levels = levels.collect::<Result<_, _>>()?;
    let object = finish_object(levels, group.chain.unwrap_or_default(), Affine3A::IDENTITY, inputs);
    let model_from_object = Affine3A::IDENTITY;
    model.placements.push(Placement { object: model.objects.len(), model_from_object, node: None });
    model.objects.push(Object { joints: skeleton.joints, ..object });
    Ok(())
}

/// Adds an object in its own space, with a placement for each copy and instance.
fn add_repeated(
    model: &mut Model,
    mut copies: Vec<DrawGroup>,
    transforms: &NodeTransforms,
    inputs: &mut Inputs,
) -> Result<(), Fault> {
    let object = model.objects.len();
    let first_placement = model.placements.len();
    for DrawGroup { node, instances, .. } in &copies {
        let model_from_node =
            node.map_or(Affine3A::IDENTITY, |node| transforms.model_from_node[node]);
        let placed = |&instance| Placement {
            object,
            model_from_object: model_from_node * instance,
            node: *node,
        };
        model
            .placements
            .extend(instances.as_deref().unwrap_or(&[Affine3A::IDENTITY]).iter().map(placed));
    }
    let group = copies.swap_remove(0);
    drop(copies);

    let first = &group.levels[0][0];
    let names = [&first.geometry.name, &model.rig.nodes[first.node].name];
    let name = names.into_iter().find(|name| !name.is_empty()).cloned().unwrap_or_default();
    let mut layout = group.layout(transforms).unwrap_or_default().into_iter();
    let chain = match (group.chain, LevelName::parse(&name)) {
        (Some(chain), Some(level)) => AuthoredChain { name: level.chain, ..chain },
        (chain, _) => chain.unwrap_or(AuthoredChain { name, ..AuthoredChain::default() }),
    };
    let mut rigid = |draw| {
        let mut mesh = binding::transformed_mesh(draw, layout.next().unwrap_or_default());
        mesh.vertices.influence_sets.clear();
        Ok(mesh)
    };
    let levels =
        group.levels.into_iter().map(|draws| merge(draws, &mut rigid)).collect::<Result<_, _>>()?;
    let model_from_object = model.placements[first_placement].model_from_object;
    model.objects.push(finish_object(levels, chain, model_from_object, inputs));
    Ok(())
}

fn merge(draws: Vec<Draw>, bake: impl FnMut(Draw) -> Result<Mesh, Fault>) -> Result<Mesh, Fault> {
    let vertices: usize = draws.iter().map(|d| d.geometry.mesh.vertices.len() * d.copies()).sum();
    let shapes: usize = draws.iter().map(|d| d.geometry.mesh.vertices.blend_shapes.len()).sum();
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
            if move_onto_finest(level, finest) {
                let message =
                    format!("levels of {} stand apart, and are moved onto level 0", quoted(&name));
                inputs.record(Diagnostic::new(Code::DisplacedLevel, message).object(&name));
            }
        }
    }
    if !distances.is_empty() {
        // Distances become coverage as Unity defines it: the longest side's share of the height of
        // a 60° view.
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
            let message = format!(
                "the switch points of {} are ignored: they do not fall level by level",
                quoted(&name)
            );
            inputs.record(Diagnostic::new(Code::InvalidSwitchPoints, message).object(&name));
            screen_coverage.clear();
        }
    }
    errors.retain(|error| (0.0..f32::INFINITY).contains(error));
    let level_errors = if errors.len() == levels.len() { errors } else { Vec::new() };
    let levels = levels.into_iter().map(Arc::new).collect();
    Object { name, levels, screen_coverage, level_errors, ..Object::default() }
}

/// Moves a level onto level 0 if the two stand apart, as when an artist lays them out side by side.
/// Returns whether it was moved.
fn move_onto_finest(level: &mut Mesh, finest: &Mesh) -> bool {
    let [own, finest_bounds] =
        [&*level, finest].map(|mesh| Aabb::of(mesh.vertices.positions.iter().copied()));
    let offset = finest_bounds.center() - own.center();
    let gap = (offset.abs() - (own.size() + finest_bounds.size()) / 2.0).max_element();
    let is_apart =
        gap > 0.01 * finest_bounds.size().length() && level.vertices.influence_sets.is_empty();
    if is_apart {
        level.transform(Affine3A::from_translation(offset));
    }
    is_apart
}

fn check_extent(model: &Model) -> Result<(), Fault> {
    let is_valid = |reach: f32| reach <= limits::MAX_COORDINATE;
    let points = |object: &Object| {
        let all = object.levels.iter().flat_map(|mesh| mesh.vertices.positions.iter().copied());
        all.clone().all(|point| point.is_finite()).then(|| Sphere::of(all))
    };
    let spheres: Vec<_> = model.objects.iter().map(points).collect();
    let fits = |sphere: Sphere| is_valid(sphere.center.length() + sphere.radius);
    for Placement { object, model_from_object, .. } in &model.placements {
        if !spheres[*object]
            .is_some_and(|own| fits(own) && fits(own.transformed(*model_from_object)))
        {
            let limit = limits::MAX_COORDINATE;
            return Err(invalid!(
                "it has a position that is NaN, or past the limit of {limit:e} units from the origin"
            ));
        }
    }
    Ok(())
}

fn make_names_unique(model: &mut Model) {
    let mut taken = FxHashSet::default();
    let mut uses = FxHashMap::default();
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
