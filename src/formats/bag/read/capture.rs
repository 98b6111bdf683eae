//! A network capture, read as a bag that has a `VelodyneScan` for each turn of each lidar in it.

use super::part::{CutOff, Event, Visit};
use crate::formats::bag::{Record, Topic};
use crate::formats::messages::{Kind, encode_packets};
use crate::formats::velodyne::{FULL_TURN, MAX_PACKETS, PACKET_BYTES, Packet, turned};
use crate::robot::stamp::{Header, Stamp, seconds};
use anyhow::{Context, Error, Result, ensure};
use etherparse::{EtherType, LaxNetSlice, LaxSlicedPacket, TransportSlice};
use pcap_file::DataLink;
use pcap_file::pcap::PcapReader;
use pcap_file::pcapng::{Block, PcapNgReader};
use std::io::{self, Read};
use std::net::Ipv4Addr;
use std::time::Duration;

/// In either byte order, with microseconds or nanoseconds.
pub const PCAP_MAGICS: [&[u8]; 4] = [
    b"\xd4\xc3\xb2\xa1",
    b"\xa1\xb2\xc3\xd4",
    b"\x4d\x3c\xb2\xa1",
    b"\xa1\xb2\x3c\x4d",
];
pub const PCAPNG_MAGIC: &[u8] = b"\x0a\x0d\x0d\x0a";

const MAX_LIDARS: usize = 64;
/// In seconds. No Velodyne turns more slowly, so a longer scan has lost the packet that ends it.
const MAX_PERIOD: f64 = 0.21;
/// Packets that overtake one another are no farther apart.
const DISORDER: u16 = FULL_TURN / 36;

pub fn scan_pcap(input: impl Read, visit: Visit) -> Result<()> {
    Lidars::gather(visit, |lidars| {
        let mut reader = PcapReader::new(input)?;
        let link = reader.header().datalink;
        while let Some(frame) = reader.next_packet().transpose()? {
            lidars.take(link, frame.timestamp(), frame.data())?;
        }
        Ok(())
    })
}

pub fn scan_pcapng(input: impl Read, visit: Visit) -> Result<()> {
    Lidars::gather(visit, |lidars| {
        let mut reader = PcapNgReader::new(input)?;
        while let Some((block, state)) = reader.next_block().transpose()? {
            if let Block::EnhancedPacket(frame) = block {
                let interface = state.interfaces().get(frame.interface_id as usize);
                lidars.take(
                    interface.context("a packet has no interface")?.linktype,
                    frame.timestamp,
                    &frame.data,
                )?;
            }
        }
        Ok(())
    })
}

struct Lidar {
    /// Its own address, and the port that it sends to.
    sender: (Ipv4Addr, u16),
    /// Every turn begins where the first did.
    cut: u16,
    turn: Vec<(Stamp, [u8; PACKET_BYTES])>,
    progress: u16,
}

struct Lidars<'a> {
    lidars: Vec<Lidar>,
    message: Vec<u8>,
    visit: Visit<'a>,
}

impl<'a> Lidars<'a> {
    fn gather(visit: Visit<'a>, read: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let mut all = Self {
            lidars: Vec::new(),
            message: Vec::new(),
            visit,
        };
        let is_cut = |error: &Error| {
            (error
                .chain()
                .filter_map(|it| it.downcast_ref::<io::Error>()))
            .any(|it| it.kind() == io::ErrorKind::UnexpectedEof)
        };
        let outcome = match read(&mut all) {
            Err(error) if !is_cut(&error) => return Err(error),
            outcome => outcome.map_err(|_| CutOff.into()),
        };
        (0..all.lidars.len()).try_for_each(|lidar| all.end_turn(lidar))?;
        outcome
    }

    /// Leaves all other traffic.
    fn take(&mut self, link: DataLink, time: Duration, frame: &[u8]) -> Result<()> {
        // A file's end may be zeros after a power cut.
        ensure!(
            !frame.is_empty() || !time.is_zero(),
            io::Error::from(io::ErrorKind::UnexpectedEof)
        );
        let stamp = time.as_nanos().try_into().unwrap_or(Stamp::MAX);
        let packet = datagram(link, frame).map(|(sender, bytes)| (sender, Packet { stamp, bytes }));
        let Some((sender, packet)) = packet.filter(|(_, packet)| packet.bank(0) == Some(0)) else {
            return Ok(());
        };
        let known = self.lidars.iter().position(|lidar| lidar.sender == sender);
        let index = known.unwrap_or(self.lidars.len());
        if known.is_none() {
            ensure!(
                index < MAX_LIDARS,
                "it has packets of over {MAX_LIDARS} lidars"
            );
            let name = format!("/velodyne_{}_{}", sender.0, sender.1).replace('.', "_");
            (self.visit)(Event::Channel(index, Topic::new(&name, Kind::VelodyneScan)))?;
            self.lidars.push(Lidar {
                sender,
                cut: packet.azimuth(0),
                turn: Vec::new(),
                progress: 0,
            });
        }
        let lidar = &self.lidars[index];
        // A capture on several interfaces at once can have each packet twice.
        if lidar
            .turn
            .last()
            .is_some_and(|(_, bytes)| bytes == packet.bytes)
        {
            return Ok(());
        }
        let progress = turned(lidar.cut, packet.azimuth(0));
        let is_late = turned(progress, lidar.progress) < DISORDER;
        let is_overdue = lidar
            .turn
            .first()
            .is_some_and(|(first, _)| seconds(*first, stamp).abs() > MAX_PERIOD);
        let is_new_turn =
            !is_late && progress < lidar.progress || is_overdue || lidar.turn.len() == MAX_PACKETS;
        if is_new_turn {
            self.end_turn(index)?;
        }
        let lidar = &mut self.lidars[index];
        lidar.progress = if is_late && !is_new_turn {
            lidar.progress
        } else {
            progress
        };
        lidar.turn.push((stamp, *packet.bytes));
        Ok(())
    }

    /// Stamped by its last packet, as the driver does.
    fn end_turn(&mut self, topic: usize) -> Result<()> {
        let turn = &mut self.lidars[topic].turn;
        let Some(&(stamp, _)) = turn.last() else {
            return Ok(());
        };
        encode_packets(
            &Header {
                stamp,
                frame_id: "velodyne".into(),
            },
            turn,
            &mut self.message,
        );
        turn.clear();
        (self.visit)(Event::Message(Record {
            topic,
            times: (stamp as u64).into(),
            data: &self.message,
        }))
    }
}

/// The sender and the payload of a UDP datagram that is as long as a Velodyne's.
fn datagram(link: DataLink, frame: &[u8]) -> Option<((Ipv4Addr, u16), &[u8; PACKET_BYTES])> {
    let after = |type_at: usize, start: usize| {
        let ether_type = EtherType(u16::from_be_bytes(*frame.get(type_at..)?.first_chunk()?));
        Some(LaxSlicedPacket::from_ether_type(
            ether_type,
            frame.get(start..)?,
        ))
    };
    let packet = match link {
        DataLink::ETHERNET => after(12, 14)?,
        DataLink::LINUX_SLL => after(14, 16)?,
        DataLink::LINUX_SLL2 => after(0, 20)?,
        DataLink::NULL | DataLink::LOOP => LaxSlicedPacket::from_ip(frame.get(4..)?).ok()?,
        _ => LaxSlicedPacket::from_ip(frame).ok()?,
    };
    let (LaxNetSlice::Ipv4(ip), TransportSlice::Udp(udp)) = (packet.net?, packet.transport?) else {
        return None;
    };
    Some((
        (ip.header().source_addr(), udp.destination_port()),
        udp.payload().try_into().ok()?,
    ))
}
