// SPDX-License-Identifier: GPL-2.0-only
#include "sockets.h"

#include "ns3/inet-socket-address.h"
#include "ns3/node.h"
#include "ns3/tcp-socket-base.h"
#include "ns3/tcp-socket-factory.h"
#include "ns3/udp-socket-factory.h"

using namespace ns3;

namespace netsel
{

Ptr<Socket>
OpenSocket(Ptr<Node> node, bool tcp)
{
    auto socket = Socket::CreateSocket(node,
                                       tcp ? TcpSocketFactory::GetTypeId()
                                           : UdpSocketFactory::GetTypeId());
    socket->Bind();
    return socket;
}

uint16_t
GetPort(Ptr<Socket> socket)
{
    Address address;
    socket->GetSockName(address);
    return InetSocketAddress::ConvertFrom(address).GetPort();
}

uint32_t
Drain(Ptr<Socket> socket)
{
    uint32_t bytes = 0;
    for (auto packet = socket->Recv(); packet && packet->GetSize() > 0; packet = socket->Recv())
    {
        bytes += packet->GetSize();
    }
    return bytes;
}

void
Reset(Ptr<Socket> socket)
{
    // ns-3 has no public abort.
    struct Access : TcpSocketBase
    {
        using TcpSocketBase::SendRST;
    };

    if (socket)
    {
        (PeekPointer(DynamicCast<TcpSocketBase>(socket))->*&Access::SendRST)();
    }
}

} // namespace netsel
