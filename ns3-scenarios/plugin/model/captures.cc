// SPDX-License-Identifier: GPL-2.0-only
#include "captures.h"

#include "packet-trace.h"
#include "radio-trace.h"

#include "ns3/ipv4-header.h"
#include "ns3/pcap-file-wrapper.h"
#include "ns3/trace-helper.h"

using namespace ns3;

namespace netsel
{

Captures::Captures() = default;
Captures::~Captures() = default;

PacketTrace*
Captures::OpenPackets(const std::string& path)
{
    m_packetRows.open(path);
    m_packets = std::make_unique<PacketTrace>(m_packetRows);
    return m_packets.get();
}

void
Captures::OpenRadio(const std::string& path, int64_t fromUs, int64_t stepUs)
{
    m_radioRows.open(path);
    m_radio = std::make_unique<RadioTrace>(m_radioRows, fromUs, stepUs);
}

void
Captures::AddToRadio(RadioSensor* sensor, uint32_t user, uint32_t network)
{
    m_radio->Add(sensor, user, network);
}

void
Captures::OpenPcap(Ptr<NetDevice> device, const std::string& path)
{
    m_pcaps[PeekPointer(device)] =
        PcapHelper().CreateFile(path, std::ios::out, PcapHelper::DLT_RAW);
}

PacketTrace*
Captures::GetPackets() const
{
    return m_muted ? nullptr : m_packets.get();
}

void
Captures::WritePcap(const NetDevice* device, const Ipv4Header& header, Ptr<const Packet> packet)
{
    if (const auto file = m_pcaps.find(device); !m_muted && file != m_pcaps.end())
    {
        file->second->Write(Simulator::Now(), header, packet);
    }
}

void
Captures::Mute()
{
    m_muted = true;
    m_radioRows.setstate(std::ios::failbit); // Such a stream takes nothing more.
}

bool
Captures::Close()
{
    if (m_radio)
    {
        m_radio->Finish();
    }
    bool written = true;
    for (std::ofstream* rows : {&m_packetRows, &m_radioRows})
    {
        if (rows->is_open())
        {
            rows->close();
        }
        written = written && rows->good();
    }
    for (auto& [device, file] : m_pcaps)
    {
        file->Close();
        written = written && !file->Fail();
    }
    Mute();
    return written;
}

} // namespace netsel
