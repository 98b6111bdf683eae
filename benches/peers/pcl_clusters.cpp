// Times PCL's Euclidean clustering of what a ground filter has left, thinned by a voxel grid first,
// as is usual. One thread. Writes each point's cluster, or 0, and prints the milliseconds.
//
//   ./pcl_clusters OBSTACLES.bin CLUSTERS.u32 GAP_IN_METERS
#include <pcl/filters/voxel_grid.h>
#include <pcl/point_types.h>
#include <pcl/search/kdtree.h>
#include <pcl/segmentation/extract_clusters.h>

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <fstream>

using Cloud = pcl::PointCloud<pcl::PointXYZ>;

int main(int argc, char** argv) {
  if (argc != 4) return std::fputs("usage: pcl_clusters OBSTACLES CLUSTERS GAP\n", stderr), 2;
  auto cloud = pcl::make_shared<Cloud>(), thinned = pcl::make_shared<Cloud>();
  std::ifstream file(argv[1], std::ios::binary);
  for (float p[4]; file.read(reinterpret_cast<char*>(p), sizeof p);)
    cloud->push_back({p[0], p[1], p[2]});
  if (cloud->empty()) return std::fputs("no points read\n", stderr), 1;

  const auto start = std::chrono::steady_clock::now();
  pcl::VoxelGrid<pcl::PointXYZ> grid;
  grid.setInputCloud(cloud);
  grid.setLeafSize(0.15f, 0.15f, 0.15f);
  grid.filter(*thinned);
  auto tree = pcl::make_shared<pcl::search::KdTree<pcl::PointXYZ>>(false);
  pcl::EuclideanClusterExtraction<pcl::PointXYZ> extraction;
  extraction.setInputCloud(thinned);
  extraction.setSearchMethod(tree);
  extraction.setClusterTolerance(std::atof(argv[3]));
  extraction.setMinClusterSize(3);
  std::vector<pcl::PointIndices> clusters;
  extraction.extract(clusters);
  const std::chrono::duration<double, std::milli> ms = std::chrono::steady_clock::now() - start;

  // Only the scorer needs a cluster for every point, so this is not timed.
  std::vector<std::uint32_t> cluster_of(thinned->size());
  for (std::size_t cluster = 0; cluster < clusters.size(); ++cluster)
    for (const auto voxel : clusters[cluster].indices) cluster_of[voxel] = cluster + 1;
  std::ofstream out(argv[2], std::ios::binary);
  pcl::Indices nearest;
  std::vector<float> distances;
  for (const auto& point : *cloud) {
    tree->nearestKSearch(point, 1, nearest, distances);
    out.write(reinterpret_cast<const char*>(&cluster_of[nearest[0]]), sizeof(std::uint32_t));
  }
  std::printf("%.2f\n", ms.count());
}
