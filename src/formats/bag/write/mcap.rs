//! MCAP as rosbag2 writes it.

use crate::formats::bag::{Times, Topic};
use anyhow::Result;
use mcap::records::MessageHeader;
use mcap::{Compression, WriteOptions};
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

pub struct Sink {
    writer: mcap::Writer<BufWriter<File>>,
    channels: Vec<u16>,
}

impl Sink {
    pub fn create(path: &Path, compress: bool) -> Result<Self> {
        let options = WriteOptions::new()
            .profile("ros2")
            .library(concat!("spinlabel ", env!("CARGO_PKG_VERSION")))
            .compression(compress.then_some(Compression::Zstd))
            .compression_level(1)
            .compression_threads(0)
            // Each chunk has a checksum already.
            .calculate_data_section_crc(false);
        Ok(Self {
            writer: options.create(BufWriter::with_capacity(1 << 16, File::create(path)?))?,
            channels: Vec::new(),
        })
    }
}

impl super::Sink for Sink {
    fn add(&mut self, topic: &Topic) -> Result<()> {
        // rosbag2 takes a topic's type from its schema, so there is one even without a definition.
        let (encoding, text) = match &topic.definition {
            Some(definition) => (definition.encoding.as_str(), definition.text.as_slice()),
            None => ("", &[][..]),
        };
        let schema = self.writer.add_schema(&topic.type_name, encoding, text)?;
        let metadata = [
            ("offered_qos_profiles".into(), topic.qos.clone()),
            ("topic_type_hash".into(), topic.type_hash.clone()),
        ];
        let channel = self
            .writer
            .add_channel(schema, &topic.name, "cdr", &metadata.into())?;
        self.channels.push(channel);
        Ok(())
    }

    fn write(&mut self, topic: usize, times: Times, data: &[u8]) -> Result<()> {
        let header = MessageHeader {
            channel_id: self.channels[topic],
            sequence: 0,
            log_time: times.log,
            publish_time: times.publish,
        };
        Ok(self.writer.write_to_known_channel(&header, data)?)
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        self.writer.finish()?;
        Ok(self.writer.into_inner().flush()?)
    }
}
