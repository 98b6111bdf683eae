//! From labels back to clouds.

use super::{Cloud, Datatype, Field, Layout};
use crate::method::scan::Scan;

const ADDED: [(&str, Datatype); 3] = [
    ("label", Datatype::U32),
    ("confidence", Datatype::F32),
    ("rgb", Datatype::F32),
];
const ADDED_BYTES: usize = 12;
pub const INSTANCE: &str = "instance";
/// The fields that labeling adds or takes the place of. rviz wants `rgb` or `rgba`, not both.
const REPLACED: [&str; 4] = ["label", "confidence", "rgb", "rgba"];

/// The color of each label.
pub type Palette = [[u8; 3]; 256];

impl Field {
    /// Whether a labeled cloud has its own values in place of this field.
    pub(crate) fn is_replaced(&self) -> bool {
        REPLACED
            .iter()
            .any(|name| self.name.eq_ignore_ascii_case(name))
    }
}

impl Cloud {
    /// Describes this cloud as it is once labeled, and holds no points.
    pub(crate) fn labeled_outline(&self) -> Self {
        let mut fields = self.kept_fields();
        let added_at = extent(&fields).next_multiple_of(4) as u32;
        let added = Self::packed(&ADDED, Vec::new());
        fields.extend(added.fields.into_iter().map(|field| Field {
            offset: field.offset + added_at,
            ..field
        }));
        let point_step = added_at + added.point_step;
        Self {
            header: self.header.clone(),
            fields,
            is_bigendian: false,
            point_step,
            row_step: self.width.saturating_mul(point_step),
            data: Vec::new(),
            ..*self
        }
    }

    /// Describes this many bytes of data as one row of points, none of them a miss.
    pub(crate) fn make_dense_row(&mut self, bytes: usize) {
        self.row_step = bytes.try_into().unwrap_or(u32::MAX);
        (self.width, self.height, self.is_dense) =
            ((bytes / self.point_step as usize) as u32, 1, true);
    }

    fn kept_fields(&self) -> Vec<Field> {
        let fits = |field: &Field| field.bytes().end <= self.point_step.min(1 << 31) as usize;
        let is_usable = ["x", "y", "z"]
            .iter()
            .all(|name| self.field(name).is_some());
        if !is_usable || !self.fields.iter().all(fits) {
            // Only an empty cloud gets this far without a sound description.
            return Self::from_scan(&Scan::default()).fields;
        }
        self.fields
            .iter()
            .filter(|field| !field.is_replaced())
            .cloned()
            .collect()
    }

    /// Autoware's `PointXYZCPE`, from coordinates, class id, probability and entropy.
    pub(crate) fn autoware(points: impl Iterator<Item = ([f32; 3], u8, f32, f32)>) -> Self {
        use Datatype::{F32, U32};
        let fields = [
            ("x", F32),
            ("y", F32),
            ("z", F32),
            ("class_id", U32),
            ("probability", F32),
            ("entropy", F32),
        ];
        let mut data = Vec::with_capacity(24 * points.size_hint().1.unwrap_or(0));
        for ([x, y, z], class, probability, entropy) in points {
            let mut words = [x, y, z, 0.0, probability, entropy].map(f32::to_le_bytes);
            words[3][0] = class;
            data.extend_from_slice(words.as_flattened());
        }
        let mut cloud = Self::packed(&fields, data);
        // One byte of class and three of padding.
        cloud.fields[3].datatype = Datatype::U8;
        cloud.is_dense = true;
        cloud
    }
}

impl Layout<'_> {
    /// Replaces `data[start..]` with the points that `keep` accepts, as
    /// [`labeled_outline`](Cloud::labeled_outline) describes them. `labels` holds the label and
    /// confidence of every point.
    pub(crate) fn write_labeled(
        self,
        labels: (&[u8], &[f32]),
        palette: &Palette,
        keep: impl Fn(usize) -> bool,
        data: &mut Vec<u8>,
        start: usize,
    ) {
        let cloud = self.cloud;
        let fields = cloud.kept_fields();
        let kept = extent(&fields);
        let step = kept.next_multiple_of(4) + ADDED_BYTES;
        let colors = palette.map(|[red, green, blue]| [blue, green, red, 0]);
        let copy = match kept {
            0..=16 => copy_points::<16>,
            17..=32 => copy_points::<32>,
            _ => copy_points::<64>,
        };
        data.resize(start + cloud.len() * step + SLACK, 0);
        let count = copy(self, kept, labels, &colors, &keep, &mut data[start..]);
        data.truncate(start + count * step);
        if cloud.is_bigendian {
            swap_bytes(&fields, step, &mut data[start..]);
        }
    }

    /// The same points with a field `instance`, in place of any of that name.
    pub(crate) fn with_instances(self, instances: &[u32]) -> Cloud {
        let cloud = self.cloud;
        let mut fields = cloud.kept_fields();
        fields.retain(|field| !field.name.eq_ignore_ascii_case(INSTANCE));
        let (kept, offset) = (extent(&fields), extent(&fields).next_multiple_of(4));
        let mut data = vec![0; cloud.len() * (offset + 4)];
        for ((target, point), instance) in data
            .chunks_exact_mut(offset + 4)
            .zip(self.points())
            .zip(instances)
        {
            target[..kept].copy_from_slice(&point[..kept]);
            let bytes = if cloud.is_bigendian {
                instance.to_be_bytes()
            } else {
                instance.to_le_bytes()
            };
            target[offset..].copy_from_slice(&bytes);
        }
        fields.push(Field {
            name: INSTANCE.into(),
            offset: offset as u32,
            datatype: Datatype::U32,
            count: 1,
        });
        let point_step = offset as u32 + 4;
        Cloud {
            header: cloud.header.clone(),
            fields,
            point_step,
            row_step: cloud.width.saturating_mul(point_step),
            data,
            ..*cloud
        }
    }
}

/// The bytes of a point up to the end of its last field.
fn extent(fields: &[Field]) -> usize {
    let ends = fields.iter().map(|field| field.bytes().end);
    ends.max().unwrap_or(0)
}

/// Room after the last point for the widest fixed-size copy.
const SLACK: usize = 64 + ADDED_BYTES;

/// Copies `kept` bytes of each point and appends its label. Returns how many it wrote.
///
/// A copy of a fixed `WIDE` bytes is a few instructions where one of `kept` bytes is a call;
/// what it writes too much is overwritten next.
fn copy_points<const WIDE: usize>(
    layout: Layout,
    kept: usize,
    labels: (&[u8], &[f32]),
    colors: &[[u8; 4]; 256],
    keep: &impl Fn(usize) -> bool,
    data: &mut [u8],
) -> usize {
    let added_at = kept.next_multiple_of(4);
    let step = added_at + ADDED_BYTES;
    let append = |target: &mut [u8], kept: usize, added_at: usize, label: u8, confidence: f32| {
        target[kept..kept + 4].fill(0);
        target[added_at..][..4].copy_from_slice(&u32::from(label).to_le_bytes());
        target[added_at + 4..][..4].copy_from_slice(&confidence.to_le_bytes());
        target[added_at + 8..][..4].copy_from_slice(&colors[usize::from(label)]);
    };
    let (mut index, mut end) = (0, 0);
    for run in layout.runs() {
        let labeled = labels.0[index..].iter().zip(&labels.1[index..]);
        for (point, (&label, &confidence)) in labeled.take(run.len() / layout.step).enumerate() {
            let (source, target) = (&run[point * layout.step..], &mut data[end..]);
            match source.first_chunk::<WIDE>() {
                Some(wide) if kept <= WIDE => {
                    // Within this, no offset needs a check.
                    let target = &mut target[..WIDE + ADDED_BYTES];
                    target[..WIDE].copy_from_slice(wide);
                    append(target, kept, added_at.min(WIDE), label, confidence);
                }
                _ => {
                    target[..kept].copy_from_slice(&source[..kept]);
                    append(target, kept, added_at, label, confidence);
                }
            }
            // Overwriting an unwanted point is cheaper than a branch that cannot be predicted.
            end += step * usize::from(keep(index));
            index += 1;
        }
    }
    end / step
}

/// rviz and PCL read every cloud as little-endian, whatever it says.
fn swap_bytes(fields: &[Field], step: usize, data: &mut [u8]) {
    if data.is_empty() {
        return;
    }
    // Fields may overlap; each byte is swapped once.
    let mut fields: Vec<_> = fields.iter().collect();
    fields.sort_by_key(|field| field.offset);
    fields.dedup_by(|next, previous| next.bytes().start < previous.bytes().end);
    for point in data.chunks_exact_mut(step) {
        for field in &fields {
            let values = point[field.bytes()].chunks_exact_mut(field.datatype.size());
            values.for_each(<[u8]>::reverse);
        }
    }
}
