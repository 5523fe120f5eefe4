// Assembles this folder's level files into a prefab of LODGroups. Written by lodscope.
//
// Importer: glTFast (com.unity.cloud.gltfast), from the Package Manager.
// The thresholds hold for a vertical field of view of {{fov_deg}} degrees, a viewport {{height_px}} pixels
// high, and the LOD bias that is set when this runs. They carry the cross-fade, which needs a
// shader that supports it; Unity has no hysteresis.
//
// Copy the folder into Assets, and choose its entry under Tools > lodscope.

#if UNITY_EDITOR
using System;
using System.IO;
using System.Linq;
using System.Runtime.CompilerServices;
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
            public string name;
            public bool cross_fade;
            // Zero where distance drives the fade.
            public float fade_seconds;
            public Chain[] objects;
        }

        [Serializable]
        class Chain
        {
            public string name;
            public float[] center;
            public float size;
            public Level[] levels;
            public Placement[] placements;
        }

        [Serializable]
        class Level
        {
            public string file;
            public float height, fade_width;
        }

        [Serializable]
        class Placement
        {
            public float[] translation, rotation, scale;
            public float reach;
        }

        [MenuItem("Tools/lodscope/Assemble {{identifier}}")]
        static void Assemble()
        {
            string folder = OwnFolder();
            Data data = JsonUtility.FromJson<Data>(File.ReadAllText(folder + "/lods.json"));
            var root = new GameObject(data.name);
            try
            {
                foreach (Chain chain in data.objects)
                {
                    GameObject[] models = chain.levels.Select(level => Load(folder + "/" + level.file)).ToArray();
                    foreach (Placement placement in chain.placements)
                        Place(data, chain, models, placement, root.transform);
                }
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

        static void Place(Data data, Chain chain, GameObject[] models, Placement placement, Transform root)
        {
            Transform pivot = new GameObject(chain.name).transform;
            pivot.SetParent(root, false);
            float[] turn = placement.rotation;
            pivot.localPosition = Vector(placement.translation);
            pivot.localRotation = new Quaternion(turn[0], turn[1], turn[2], turn[3]);
            pivot.localScale = Vector(placement.scale);

            LODGroup group = pivot.gameObject.AddComponent<LODGroup>();
            group.fadeMode = data.cross_fade ? LODFadeMode.CrossFade : LODFadeMode.None;
            group.animateCrossFading = data.cross_fade && data.fade_seconds > 0;
            group.SetLODs(chain.levels.Select((level, index) =>
            {
                var model = (GameObject)PrefabUtility.InstantiatePrefab(models[index], pivot);
                Renderer[] renderers = model.GetComponentsInChildren<Renderer>();
                return new LOD(level.height, renderers) { fadeTransitionWidth = level.fade_width };
            }).ToArray());

            // After SetLODs, which measures its own. Unity multiplies the size by scale and bias.
            float scale = Mathf.Max(placement.scale.Max(axis => Mathf.Abs(axis)), 1e-12f);
            group.localReferencePoint = Vector(chain.center);
            group.size = chain.size * placement.reach / (scale * QualitySettings.lodBias);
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
