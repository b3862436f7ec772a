// SPDX-License-Identifier: GPL-2.0-only
#include "simulation-helper.h"

#include "ns3/node-list.h"
#include "ns3/node.h"
#include "ns3/object-ptr-container.h"
#include "ns3/pointer.h"
#include "ns3/simulator.h"
#include "ns3/socket.h"

#include <set>

using namespace ns3;

namespace netsel
{
namespace
{

/// Add an object, and all that its aggregates and attributes lead to.
void
CollectObjects(Ptr<const Object> object, std::set<const Object*>& found)
{
    // A socket starts from the defaults, and then changes its own values.
    if (!object || DynamicCast<const Socket>(object) || !found.insert(PeekPointer(object)).second)
    {
        return;
    }
    for (auto others = object->GetAggregateIterator(); others.HasNext();)
    {
        CollectObjects(others.Next(), found);
    }
    for (TypeId tid = object->GetInstanceTypeId(); tid.HasParent(); tid = tid.GetParent())
    {
        for (size_t index = 0; index < tid.GetAttributeN(); ++index)
        {
            const auto attribute = tid.GetAttribute(index);
            PointerValue one;
            ObjectPtrContainerValue many;
            if (!attribute.accessor->HasGetter())
            {
                continue;
            }
            if (attribute.accessor->Get(PeekPointer(object), one))
            {
                CollectObjects(one.GetObject(), found);
            }
            else if (attribute.accessor->Get(PeekPointer(object), many))
            {
                for (auto entry = many.Begin(); entry != many.End(); ++entry)
                {
                    CollectObjects(entry->second, found);
                }
            }
        }
    }
}

/// Objects are told apart by their type alone, as each holder makes its own.
std::string
Describe(const AttributeValue& value, Ptr<const AttributeChecker> checker)
{
    if (auto pointer = dynamic_cast<const PointerValue*>(&value))
    {
        return pointer->GetObject() ? pointer->GetObject()->GetInstanceTypeId().GetName() : "";
    }
    return value.SerializeToString(checker);
}

} // namespace

bool
RunUntil(int64_t timeUs)
{
    const Time end = MicroSeconds(timeUs);
    if (end < Simulator::Now())
    {
        return false;
    }
    Simulator::Stop(end - Simulator::Now());
    Simulator::Run();
    return Simulator::Now() == end;
}

std::string
ExplainObsolete(const std::string& name)
{
    const size_t split = name.rfind("::");
    TypeId owner;
    if (split == std::string::npos || !TypeId::LookupByNameFailSafe(name.substr(0, split), &owner))
    {
        return "";
    }
    const auto [found, declarer, attribute] = TypeId::FindAttribute(owner, name.substr(split + 2));
    const bool obsolete = found && attribute.supportLevel == TypeId::SupportLevel::OBSOLETE;
    return obsolete ? name + " is obsolete. " + attribute.supportMsg : "";
}

bool
IsDefaultOverridden(const std::string& name)
{
    const size_t split = name.rfind("::");
    const TypeId owner = TypeId::LookupByName(name.substr(0, split));
    TypeId::AttributeInformation attribute;
    owner.LookupAttributeByName(name.substr(split + 2), &attribute);
    if (!(attribute.flags & TypeId::ATTR_CONSTRUCT) || !attribute.accessor->HasSetter())
    {
        return true; // ns-3 never applies such a default.
    }
    std::set<const Object*> objects;
    for (auto node = NodeList::Begin(); node != NodeList::End(); ++node)
    {
        CollectObjects(*node, objects);
    }
    bool overridden = false;
    for (const Object* object : objects)
    {
        const TypeId tid = object->GetInstanceTypeId();
        auto held = attribute.checker->Create();
        if ((tid == owner || tid.IsChildOf(owner)) && attribute.accessor->HasGetter() &&
            attribute.accessor->Get(object, *held))
        {
            if (Describe(*held, attribute.checker) ==
                Describe(*attribute.initialValue, attribute.checker))
            {
                return false;
            }
            overridden = true;
        }
    }
    return overridden;
}

} // namespace netsel
