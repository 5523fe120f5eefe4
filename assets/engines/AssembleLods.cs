// Makes a variant of this folder's asset, with a LODGroup for each object. Written by lodscope.
//
// Importer: glTFast (com.unity.cloud.gltfast), from the Package Manager.
// The thresholds hold for a vertical field of view of {{fov_deg}} degrees, a viewport {{height_px}} pixels
// high, and the LOD bias that is set when this runs. Unity has no hysteresis. A cross-fade,
// if the export asked for one, needs a shader that supports it, which glTFast's do not.
//
// Copy the folder into Assets, and choose its entry under Tools > lodscope.

#if UNITY_EDITOR
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Text.RegularExpressions;
using UnityEditor;
using UnityEngine;

// JsonUtility fills the fields.
#pragma warning disable 649

namespace Lodscope.Export_{{identifier}}
{
    static class AssembleLods
    {
        [Serializable]
        class Data
        {
            public string file;
            public string[] collision_meshes;
            public bool cross_fade;
            // Zero where distance drives the fade.
            public float fade_seconds;
            public Chain[] objects;
        }

        [Serializable]
        class Chain
        {
            public float size;
            public Level[] levels;
            public Placement[] placements;
        }

        [Serializable]
        class Level
        {
            public float height, fade_width;
        }

        [Serializable]
        class Placement
        {
            public float reach;
            public Group[] groups;
        }

        // The levels of one of the asset's nodes.
        [Serializable]
        class Group
        {
            public float[] center;
            public string[] nodes;
        }

        [MenuItem("Tools/lodscope/Assemble {{identifier}}")]
        static void Assemble()
        {
            string folder = OwnFolder();
            Data data = JsonUtility.FromJson<Data>(File.ReadAllText(folder + "/lods.json"));
            var root = (GameObject)PrefabUtility.InstantiatePrefab(Load(folder + "/" + data.file));
            try
            {
                ILookup<string, Transform> nodes = root.GetComponentsInChildren<Transform>(true).ToLookup(node => node.name);
                foreach (Transform hull in data.collision_meshes.Distinct().SelectMany(name => nodes[name]))
                    MakeCollider(hull);
                foreach (Chain chain in data.objects)
                    foreach (Placement placement in chain.placements)
                        AddLodGroup(data, chain, placement, nodes);
                string file = Path.GetFileName(folder) + ".prefab";
                Selection.activeObject = PrefabUtility.SaveAsPrefabAsset(root, folder + "/" + file);
            }
            finally
            {
                UnityEngine.Object.DestroyImmediate(root);
            }
            if (data.cross_fade && data.fade_seconds > 0)
            {
                LODGroup.crossFadeAnimationDuration = data.fade_seconds;
                Debug.Log($"No prefab can hold it, so set LODGroup.crossFadeAnimationDuration to {data.fade_seconds} when the game starts.");
            }
        }

        static void MakeCollider(Transform hull)
        {
            if (!hull.TryGetComponent(out MeshFilter filter))
                return;
            hull.GetComponent<Renderer>().enabled = false;
            MeshCollider collider = hull.gameObject.AddComponent<MeshCollider>();
            collider.sharedMesh = filter.sharedMesh;
            collider.convex = Regex.IsMatch(hull.name, "^U(CX|BX|CP|SP)_|convcolonly");
        }

        static void AddLodGroup(Data data, Chain chain, Placement placement, ILookup<string, Transform> nodes)
        {
            IEnumerable<Transform> Level(int index) => placement.groups.SelectMany(own => nodes[own.nodes[index]]);
            Transform[] hosts = Level(0).Select(level => level.parent).ToArray();
            Transform owner = hosts[0];
            while (!hosts.All(host => host.IsChildOf(owner)))
                owner = owner.parent;
            // A GameObject takes only one LODGroup.
            if (owner.TryGetComponent(out LODGroup _))
                owner = Level(0).First();

            LODGroup group = owner.gameObject.AddComponent<LODGroup>();
            group.fadeMode = data.cross_fade ? LODFadeMode.CrossFade : LODFadeMode.None;
            group.animateCrossFading = data.cross_fade && data.fade_seconds > 0;
            group.SetLODs(chain.levels.Select((level, index) =>
            {
                Renderer[] renderers = Level(index).SelectMany(node => node.GetComponentsInChildren<Renderer>(true)).ToArray();
                return new LOD(level.height, renderers) { fadeTransitionWidth = level.fade_width };
            }).ToArray());

            // After SetLODs, which measures its own. Unity multiplies the size by scale and bias.
            Vector3 scale = owner.lossyScale;
            float largest = Mathf.Max(Mathf.Abs(scale.x), Mathf.Abs(scale.y), Mathf.Abs(scale.z), 1e-12f);
            Vector3 center = hosts[0].TransformPoint(Vector(placement.groups[0].center));
            group.localReferencePoint = owner.InverseTransformPoint(center);
            group.size = chain.size * placement.reach / (largest * QualitySettings.lodBias);
        }

        static GameObject Load(string path)
        {
            GameObject model = AssetDatabase.LoadAssetAtPath<GameObject>(path);
            if (model == null)
                throw new InvalidOperationException(path + " was not imported: install com.unity.cloud.gltfast");
            return model;
        }

        static string OwnFolder([CallerFilePath] string script = "")
        {
            string project = Path.GetDirectoryName(Application.dataPath);
            return Path.GetRelativePath(project, Path.GetDirectoryName(script)).Replace('\\', '/');
        }

        static Vector3 Vector(float[] xyz) => new Vector3(xyz[0], xyz[1], xyz[2]);
    }
}
#endif
