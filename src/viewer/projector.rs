//! From a request to a submitted picture: each kind of geometry chooses its detail, and all of
//! them go into one shot. Frames, their references, rehearsals and probes all come through here.

use std::time::Instant;

use super::posing::Poser;
use super::{ClusterStream, FrameInput, HlodState, RenderBackend, elapsed_ms};
use crate::jobs::Content;
use crate::lod::Form;
use crate::render::{Draws, GpuError, Outcome, Renderer, Role, Shot};
use crate::scene::{Camera, Cascades, Scene, View};
use crate::select::{
    DrawList, Heroes, OpenLeaves, Patches, Request, Rule, SelectionStats, Selector,
};
use crate::settings::{Representation, Settings, Transition, TransitionSettings};

pub struct Projector {
    pub backend: RenderBackend,
    pub content: Content,
    pub hierarchy: Option<HlodState>,
    pub heroes: Option<Heroes>,
    /// Made by the first frame of a scene of clusters.
    pub stream: Option<ClusterStream>,
    pub patches: Patches,
    poser: Poser,
}

/// A camera's view, and the sun's of what that sees.
pub struct Sight {
    view: View,
    cascades: Cascades,
}

pub struct Take<'a> {
    pub role: Role,
    pub request: Request<'a>,
    pub settings: &'a Settings,
    pub input: &'a FrameInput,
    /// Only the frames that the user sees move an HLOD cut on.
    pub uses_proxies: bool,
}

/// How the instances of chains come by their levels.
pub enum Method<'a> {
    Select(&'a mut Selector),
    /// These two come with the newest selection that is known.
    Drive(SelectionStats),
    Replay(&'a DrawList, SelectionStats),
    Given(&'a DrawList),
}

pub struct Submitted {
    pub instances: SelectionStats,
    /// Terrain and proxies.
    pub beside: SelectionStats,
    pub select_ms: f64,
}

impl Sight {
    pub fn new(camera: &Camera, settings: &Settings, scene: &Scene) -> Self {
        let view = View::new(camera, &settings.view, &scene.stage);
        Self { cascades: Cascades::new(&view, &settings.view, &scene.stage), view }
    }

    /// For a settled picture, with its levels chosen for this view.
    pub fn request<'a>(
        &'a self,
        scene: &'a Scene,
        settings: &'a Settings,
        rule: Rule,
    ) -> Request<'a> {
        Request {
            scene,
            view: &self.view,
            cascades: self.cascades.views(),
            lod_view: &self.view,
            settings: &settings.select,
            transition: TransitionSettings { style: Transition::Hard, ..settings.transition },
            rule,
            open: None,
            seconds: 0.0,
        }
    }
}

impl Projector {
    pub fn new(backend: RenderBackend, content: Content) -> Self {
        let progressive = content.library.chains().filter_map(|chain| match &chain.form {
            Form::Progressive(mesh) => Some(mesh.clone()),
            _ => None,
        });
        let heroes = Some(Heroes::new(progressive)).filter(|heroes| !heroes.heroes.is_empty());
        Self {
            backend,
            content,
            hierarchy: None,
            heroes,
            stream: None,
            patches: Patches::default(),
            poser: Poser::default(),
        }
    }

    /// So that the next frame is settled.
    pub fn restart(&mut self) {
        self.backend.restart();
        self.heroes.iter_mut().for_each(Heroes::restart);
    }

    pub fn next_outcome(&mut self, wait: bool) -> Option<Outcome> {
        let mut outcome = self.backend.next_outcome(wait)?;
        if let (Some(stream), Some(feedback)) = (&mut self.stream, outcome.feedback.take()) {
            stream.hear(feedback);
        }
        Some(outcome)
    }

    pub fn draws_clusters(&self, scene: &Scene) -> bool {
        self.content.library.build_settings.representation == Representation::Clusters
            && !scene.instances.is_empty()
    }

    /// The most frames of a still view that its pages can take to arrive.
    pub fn frames_to_settle(&self, scene: &Scene) -> usize {
        if self.draws_clusters(scene) { ClusterStream::MAX_FRAMES_TO_SETTLE } else { 0 }
    }

    /// Waits for the pages that the last frame asked for, and says whether it had them all.
    pub fn has_settled(&mut self) -> bool {
        !self.stream.as_mut().is_some_and(ClusterStream::catch_up)
    }

    fn tend_stream(&mut self, scene: &Scene, pool_mib: f32) -> Result<(), GpuError> {
        self.stream.take_if(|stream| stream.pool_mib != pool_mib);
        if self.stream.is_none() && self.draws_clusters(scene) {
            let no_gpu = || {
                GpuError::Unsupported(
                    "clusters are selected on the GPU, and the simulated clock has none".into(),
                )
            };
            let gpu = self.backend.renderer().ok_or_else(no_gpu)?.gpu();
            self.stream = Some(ClusterStream::new(gpu, &self.content.library, scene, pool_mib)?);
        }
        self.stream.iter_mut().for_each(ClusterStream::tend);
        Ok(())
    }

    /// Terrain takes its share of any budget first, then proxies, and instances have the rest.
    pub fn submit(&mut self, take: &Take, method: Method) -> Result<Submitted, GpuError> {
        if let Some(reason) = self
            .backend
            .renderer()
            .and_then(|renderer| renderer.gpu().why_unsupported(take.settings))
        {
            return Err(GpuError::Unsupported(reason));
        }
        self.tend_stream(take.request.scene, take.settings.geometry.pool_mib)?;
        let Self { backend, content, hierarchy, heroes, stream, patches, poser } = self;
        let &Take { role, mut request, settings, input, uses_proxies } = take;
        let (start, library, mut beside) =
            (Instant::now(), &*content.library, SelectionStats::default());
        let gpu = backend.renderer().map(Renderer::gpu);

        if let Some(terrain) = &library.terrain {
            request.rule = patches.select(terrain, &request, settings.terrain.cracks);
            beside = patches.selection;
        }
        let left =
            hierarchy.as_mut().filter(|_| uses_proxies).and_then(|tree| tree.select(&request));
        let hierarchy = hierarchy.as_ref().filter(|_| left.is_some());
        if let (Some(rule), Some(HlodState { tree, cut, .. })) = (left, hierarchy) {
            request =
                Request { rule, open: Some(OpenLeaves { tree, leaves: &cut.open }), ..request };
            beside = beside.beside(cut.proxies.into());
        }
        let (instances, draws) = match (method, heroes) {
            (method, _) if let Some(stream) = stream => (
                if let Method::Drive(known) = method { known } else { SelectionStats::default() },
                Draws::Clusters(&stream.clusters),
            ),
            (Method::Given(list), _) => (SelectionStats::default(), Draws::Listed(list)),
            (_, Some(heroes)) => {
                let forced =
                    settings.geometry.forced_triangles.filter(|_| matches!(role, Role::Frame(_)));
                let selection = heroes.select(&request, &library.lod_infos, forced);
                content.resources.follow(gpu, heroes);
                (selection, Draws::Listed(&heroes.list))
            }
            (Method::Select(selector), _) => {
                (selector.select(&request), Draws::Listed(selector.draw_list()))
            }
            (Method::Drive(known), _) => (known, Draws::Driven(&library.lod_infos)),
            (Method::Replay(list, known), _) => (known, Draws::Replayed(list)),
        };
        let select_ms = elapsed_ms(start);

        if let Some(gpu) = gpu {
            poser.pose(
                gpu,
                content,
                draws.levels(),
                settings.view.animation.as_deref(),
                input.animation_seconds,
            );
        }
        let shot = Shot {
            role,
            request: &request,
            settings: &settings.view,
            resources: &content.resources,
            draws,
            proxies: hierarchy.map(|hierarchy| (&hierarchy.list, &hierarchy.resources[..])),
            terrain: library.terrain.as_ref().map(|_| &*patches),
            inspected: input.inspected,
        };
        backend.submit(&shot, instances.beside(beside).drawn)?;
        Ok(Submitted { instances, beside, select_ms })
    }
}
